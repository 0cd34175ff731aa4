#include "libprof/mono/gc_pauses.h"

#include "libprof/prof.h"

#include <mono/metadata/mono-gc.h>
#include <stdbool.h>
#include <time.h>

/* Guarded by the collector's own lock. We may take none: a stopped thread could be holding it. */
static struct {
    uint64_t start;
    bool collected;
    bool major;
} current;

static uint64_t wall_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static const char *kind_of_pause(void)
{
    if (current.major)
        return "major collection [GC pause]";
    return current.collected ? "minor collection [GC pause]" : "no collection [GC pause]";
}

static void on_gc_event(MonoProfiler *unused, MonoProfilerGCEvent event, uint32_t generation,
                        mono_bool is_serial)
{
    (void)unused, (void)is_serial;
    if (event == MONO_GC_EVENT_PRE_STOP_WORLD_LOCKED) {
        current.start = wall_nanoseconds();
        current.collected = current.major = false;
    } else if (event == MONO_GC_EVENT_START || event == MONO_GC_EVENT_END) {
        /* A minor collection can grow into a major one, and a concurrent one has two pauses. */
        current.collected = true;
        current.major |= generation >= (uint32_t)mono_gc_max_generation();
    } else if (event == MONO_GC_EVENT_POST_START_WORLD) {
        prof_event(PROF_METRIC_GC, wall_nanoseconds() - current.start, kind_of_pause());
    }
}

void gc_pauses_watch(MonoProfilerHandle profiler)
{
    mono_profiler_set_gc_event_callback(profiler, on_gc_event);
}
