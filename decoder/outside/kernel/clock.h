/* The outside sampler's times are nanoseconds of CLOCK_MONOTONIC, as its perf events' are. */
#ifndef DECODER_OUTSIDE_CLOCK_H
#define DECODER_OUTSIDE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_US     INT64_C(1000)
#define NS_PER_MS     INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)
#define NEVER         INT64_MAX

/* -1 if there is no such clock. */
static inline int64_t clock_nanoseconds(clockid_t clock)
{
    struct timespec time;
    return clock_gettime(clock, &time) ? -1 : time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static inline int64_t monotonic_now(void)
{
    return clock_nanoseconds(CLOCK_MONOTONIC);
}

static inline struct timespec timespec_of(int64_t nanoseconds)
{
    return (struct timespec){nanoseconds / NS_PER_SECOND, nanoseconds % NS_PER_SECOND};
}

/* About `interval` from now, and on a round number, so that many chores share one wake-up. */
static inline int64_t time_after(int64_t now, int64_t interval)
{
    int64_t grain = INT64_C(1) << (63 - __builtin_clzll(interval + interval / 2));
    return (now / grain + 1) * grain;
}

static inline int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : value > most ? most : value;
}

#endif
