#include "libprof/wrap/next.h"

#include <dlfcn.h>
#include <errno.h>

/* The linker marks the ends of the section. */
extern __attribute__((visibility("hidden"))) struct next __start_prof_next[], __stop_prof_next[];

void *next_find(struct next *next)
{
    int saved_errno = errno;
    /* As another library's dependency we may come after libc, and then nothing is next. */
    next->function = dlsym(RTLD_NEXT, next->name) ?: dlsym(RTLD_DEFAULT, next->name);
    errno = saved_errno;
    return next->function;
}

void next_find_all(void)
{
    for (struct next *next = __start_prof_next; next != __stop_prof_next; next++)
        next_find(next);
}
