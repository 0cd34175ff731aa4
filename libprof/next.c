#include "libprof/next.h"

#include "libprof/libc/substitutes.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>

/* The linker marks the ends of the section. */
extern __attribute__((visibility("hidden"))) struct next __start_prof_next[], __stop_prof_next[];

/* glibc 2.35's dlsym gives the oldest version of a function, and these have changed since. */
static const struct {
    const char *name, *oldest, *current;
} changed[] = {
    {"posix_spawn", "GLIBC_2.2.5", "GLIBC_2.15"},
    {"posix_spawnp", "GLIBC_2.2.5", "GLIBC_2.15"},
    {"pthread_cond_signal", "GLIBC_2.2.5", "GLIBC_2.3.2"},
    {"pthread_cond_timedwait", "GLIBC_2.2.5", "GLIBC_2.3.2"},
    {"pthread_cond_wait", "GLIBC_2.2.5", "GLIBC_2.3.2"},
    {"quick_exit", "GLIBC_2.10", "GLIBC_2.24"},
    {"quick_exit", "GLIBC_2.17", "GLIBC_2.24"}, /* on aarch64, where no version is older */
};

static void *find_current(const char *name)
{
    void *found = dlsym(RTLD_NEXT, name);
    for (size_t i = 0; found && i < sizeof changed / sizeof *changed; i++) {
        if (!strcmp(name, changed[i].name) && found == dlvsym(RTLD_NEXT, name, changed[i].oldest))
            return dlvsym(RTLD_NEXT, name, changed[i].current);
    }
    return found;
}

/* The library begins here, and its code lies between this and that section. */
extern __attribute__((visibility("hidden"))) const char __ehdr_start[];

static void *find_elsewhere(const char *name)
{
    /* As another library's dependency we may come after libc, and then nothing is next. */
    void *found = substitute_for(name) ?: dlsym(RTLD_DEFAULT, name);
    bool is_wrapper = !substitute_for(name) && (uintptr_t)found >= (uintptr_t)__ehdr_start &&
                      (uintptr_t)found < (uintptr_t)__start_prof_next;
    dlerror(); /* the program must not find our error */
    return found && !is_wrapper ? found : (void *)substitute_failing;
}

void *next_find(struct next *next)
{
    int saved_errno = errno;
    next->function = find_current(next->name) ?: find_elsewhere(next->name);
    errno = saved_errno;
    return next->function;
}

void next_find_all(void)
{
    for (struct next *next = __start_prof_next; next != __stop_prof_next; next++) {
        /* A wrapper that names its function twice has two entries, side by side. */
        if (next != __start_prof_next && next[-1].name == next->name)
            next->function = next[-1].function;
        else
            next_find(next);
    }
}

static _Atomic bool reached;

bool next_wrappers_are_reached(void)
{
    __typeof__(&sigaction) as_the_program_sees_it = dlsym(RTLD_DEFAULT, "sigaction");
    reached = false;
    as_the_program_sees_it(SIGURG, NULL, &(struct sigaction){0});
    return reached;
}

void next_note_reached(void)
{
    if (!reached)
        reached = true;
}
