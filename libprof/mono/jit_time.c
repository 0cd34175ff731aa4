#include "libprof/mono/jit_time.h"

#include <stdbool.h>
#include <time.h>

/* Deeper compilations are counted as part of the one that led to them. */
#define NESTING_MAX 64

struct activity {
    MonoMethod *method;
    bool compiling; /* or else running, on behalf of a compilation */
    uint64_t start;
    uint64_t nested;
};

static _Thread_local struct activity activities[NESTING_MAX];
static _Thread_local size_t depth;

static uint64_t thread_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static void begin(MonoMethod *method, bool compiling)
{
    if (depth < NESTING_MAX)
        activities[depth++] = (struct activity){method, compiling, thread_nanoseconds(), 0};
}

/*
 * Ends the method's activity and returns its own time. Any activities nested in it never ended: an
 * exception left them, or another thread won a race to compile.
 */
static uint64_t end(MonoMethod *method, bool compiling)
{
    for (size_t i = depth; i-- > 0;) {
        if (activities[i].method == method && activities[i].compiling == compiling) {
            uint64_t total = thread_nanoseconds() - activities[i].start;
            uint64_t own = total - activities[i].nested;
            for (; depth > i + 1; depth--)
                own -= activities[depth - 1].nested;
            depth = i;
            if (i)
                activities[i - 1].nested += total;
            return own;
        }
    }
    return 0;
}

uint64_t jit_time_end(MonoMethod *method)
{
    return end(method, true);
}

void jit_time_cancel(MonoMethod *method)
{
    if (depth && activities[depth - 1].method == method && !activities[depth - 1].nested)
        depth--;
    else
        end(method, true);
}

static void on_jit_begin(MonoProfiler *unused, MonoMethod *method)
{
    (void)unused;
    begin(method, true);
}

static void on_jit_failed(MonoProfiler *unused, MonoMethod *method)
{
    (void)unused;
    end(method, true);
}

static void on_invoke_begin(MonoProfiler *unused, MonoMethod *method)
{
    (void)unused;
    if (depth && activities[depth - 1].compiling)
        begin(method, false);
}

static void on_invoke_end(MonoProfiler *unused, MonoMethod *method)
{
    (void)unused;
    end(method, false);
}

void jit_time_watch(MonoProfilerHandle profiler)
{
    mono_profiler_set_jit_begin_callback(profiler, on_jit_begin);
    mono_profiler_set_jit_failed_callback(profiler, on_jit_failed);
    mono_profiler_set_method_begin_invoke_callback(profiler, on_invoke_begin);
    mono_profiler_set_method_end_invoke_callback(profiler, on_invoke_end);
}
