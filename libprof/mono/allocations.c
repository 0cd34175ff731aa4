#include "libprof/mono/allocations.h"

#include "libprof/mono/names.h"
#include "libprof/prof.h"

#include <mono/metadata/debug-helpers.h>
#include <mono/metadata/object.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#define OBJECT_ALIGNMENT 8

/* Positions are counts of the bytes that this thread has allocated. */
struct sampler {
    uint64_t allocated;
    uint64_t drawn;        /* the byte that will be sampled next */
    uint64_t interval_end; /* of the interval that holds it; 0 before the first draw */
    unsigned short random_state[3];
};

static uint32_t interval;
static _Thread_local struct sampler thread_sampler;

static void draw(struct sampler *sampler)
{
    sampler->drawn = sampler->interval_end + (uint64_t)(erand48(sampler->random_state) * interval);
    sampler->interval_end += interval;
}

static void seed(struct sampler *sampler)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    sampler->random_state[0] = now.tv_nsec;
    sampler->random_state[1] = now.tv_nsec >> 16;
    sampler->random_state[2] = now.tv_sec;
    draw(sampler);
}

/* Not inlined, so that allocations that are not sampled need no large stack frame. */
__attribute__((noinline)) static void charge(struct sampler *sampler, MonoObject *object)
{
    if (sampler->interval_end == 0)
        seed(sampler);
    uint64_t bytes = 0;
    for (; sampler->drawn < sampler->allocated; draw(sampler))
        bytes += interval;
    if (bytes == 0)
        return;
    char *full_name = mono_type_full_name(mono_class_get_type(mono_object_get_class(object)));
    struct name name;
    name_type(&name, full_name);
    mono_free(full_name);
    prof_event(PROF_METRIC_ALLOC, bytes, name.text);
}

static void on_allocation(MonoProfiler *unused, MonoObject *object)
{
    (void)unused;
    struct sampler *sampler = &thread_sampler;
    sampler->allocated += roundup(mono_object_get_size(object), OBJECT_ALIGNMENT);
    if (sampler->drawn < sampler->allocated)
        charge(sampler, object);
}

bool allocations_watch(MonoProfilerHandle profiler, uint32_t interval_bytes)
{
    if (!mono_profiler_enable_allocations())
        return false;
    interval = interval_bytes;
    mono_profiler_set_gc_allocation_callback(profiler, on_allocation);
    return true;
}
