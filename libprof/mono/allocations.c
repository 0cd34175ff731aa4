#include "libprof/mono/allocations.h"

#include "libprof/mono/classes.h"
#include "libprof/mono/survivors.h"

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

static size_t size_of(MonoObject *object)
{
    return roundup(mono_object_get_size(object), OBJECT_ALIGNMENT);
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
    struct name name;
    name_class_of(&name, object);
    survivors_add(object, (struct prof_block){.size = size_of(object),
                                              .weight = bytes,
                                              .interval = interval,
                                              .subject = name.text});
}

static void on_allocation(MonoProfiler *unused, MonoObject *object)
{
    (void)unused;
    struct sampler *sampler = &thread_sampler;
    sampler->allocated += size_of(object);
    if (sampler->drawn < sampler->allocated)
        charge(sampler, object);
}

bool allocations_watch(MonoProfilerHandle profiler, uint32_t interval_bytes)
{
    if (!mono_profiler_enable_allocations())
        return false;
    if (!interval)
        survivors_watch();
    interval = interval_bytes;
    mono_profiler_set_gc_allocation_callback(profiler, on_allocation);
    return true;
}
