#include "libprof/mono/exceptions.h"

#include "libprof/mono/classes.h"
#include "libprof/prof.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

/* So many in each second are all recorded. Of the next so many, one in two; and so on. */
#define EXACT_A_SECOND 4096

static _Atomic time_t second;
static _Atomic uint32_t thrown; /* in that second */

/* How many this one stands for: 0 if it is left out. */
static uint32_t weigh(void)
{
    static _Thread_local unsigned short random_state[3];
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (atomic_exchange(&second, now.tv_sec) != now.tv_sec)
        thrown = 0;
    uint32_t one_in = 1 + thrown++ / EXACT_A_SECOND;
    random_state[1] ^= now.tv_nsec;
    return erand48(random_state) * one_in < 1 ? one_in : 0;
}

static void on_throw(MonoProfiler *unused, MonoObject *exception)
{
    (void)unused;
    uint32_t weight = weigh();
    if (!weight)
        return;
    struct name name;
    name_class_of(&name, exception);
    prof_event(PROF_METRIC_EXCEPTION, weight, name.text);
}

void exceptions_watch(MonoProfilerHandle profiler)
{
    mono_profiler_set_exception_throw_callback(profiler, on_throw);
}
