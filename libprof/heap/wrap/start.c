/* Starts libprof-alloc, which is preloaded before libprof and before any other allocator. */
#include "common/byte_count.h"
#include "libprof/heap/wrap/countdown.h"
#include "libprof/heap/wrap/wrappers.h"
#include "libprof/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* dlsym cannot tell: a program that takes malloc's address has a stub of that name. */
static bool is_bypassed(void)
{
    void *(*volatile as_the_program_sees_it)(size_t) = malloc;
    uint64_t mark = countdown_mark();
    free(as_the_program_sees_it(1));
    return mark == countdown_mark();
}

static void start_sampling(void)
{
    const char *asked = secure_getenv("PROF_ALLOC_INTERVAL");
    size_t interval = asked ? byte_count_parse(asked) : 0;
    if (asked && *asked && !interval)
        fputs("libprof: PROF_ALLOC_INTERVAL is ignored: it must be " BYTE_COUNT_EXPECTED "\n",
              stderr);
    prof_companion_declare(HEAP_METRICS, is_bypassed());
    countdown_start(interval ?: ALLOC_INTERVAL_DEFAULT, !interval);
}

__attribute__((constructor)) static void start(void)
{
    int saved_errno = errno;
    mmap_ignore_library(malloc_find_next());
    next_find_all();
    new_find_next();
    /* In Mono the heap that matters is the managed one, which the agent samples. */
    if (dlsym(RTLD_DEFAULT, "mono_profiler_create"))
        countdown_start(0, false);
    else
        start_sampling();
    dlerror();
    errno = saved_errno;
}
