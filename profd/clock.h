/* The two clocks that profd reads, in microseconds. */
#ifndef PROFD_CLOCK_H
#define PROFD_CLOCK_H

#include "common/microseconds.h"

#include <time.h>

#define NO_DEADLINE UINT64_MAX
#define TICK        (40 * MICROSECONDS_PER_MILLISECOND)

/* A sample that is dated further ahead than this is given the time of its arrival. */
#define CLOCK_SKEW_MAX (2 * MICROSECONDS_PER_SECOND)

static inline uint64_t clock_microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * MICROSECONDS_PER_SECOND + now.tv_nsec / 1000;
}

/* Since 1970 UTC, as records have it. */
static inline uint64_t wall_time(void)
{
    return clock_microseconds(CLOCK_REALTIME);
}

/* For deadlines. */
static inline uint64_t steady_time(void)
{
    return clock_microseconds(CLOCK_MONOTONIC);
}

/* Rounds a deadline up, so that many clients share one wake-up. */
static inline uint64_t next_tick(uint64_t time)
{
    return (time + TICK - 1) / TICK * TICK;
}

#endif
