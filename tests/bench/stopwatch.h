/* What a program can tell the stopwatch, if that is preloaded. */
#ifndef TESTS_BENCH_STOPWATCH_H
#define TESTS_BENCH_STOPWATCH_H

#include <stdint.h>
#include <time.h>
#include <x86intrin.h>

/* This thread was kept from its work between these readings of the time stamp counter. */
void stopwatch_note_gap(uint64_t from, uint64_t until) __attribute__((weak));

static inline double nanoseconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

#endif
