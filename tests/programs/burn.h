/* Spends a known amount of CPU time, by the thread's own clock. */
#ifndef TESTS_BURN_H
#define TESTS_BURN_H

#include <time.h>

static inline double burn_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline double thread_seconds(void)
{
    return burn_clock(CLOCK_THREAD_CPUTIME_ID);
}

/*
 * A macro, so that the time is the caller's own at any optimisation level. Gives what it spent.
 * It reads the CPU clock seldom: on a busy machine each reading can end the thread's turn, and
 * then the kernel's ticks miss it as they miss no ordinary work.
 */
#define BURN(seconds)                                                                              \
    ({                                                                                             \
        double burn_start = thread_seconds(), burn_spent = 0;                                      \
        do {                                                                                       \
            double burn_until = burn_clock(CLOCK_MONOTONIC) + (seconds)-burn_spent;                \
            do {                                                                                   \
                for (int burn_step = 0; burn_step < 200000; burn_step++)                           \
                    __asm__ volatile("");                                                          \
            } while (burn_clock(CLOCK_MONOTONIC) < burn_until);                                    \
            burn_spent = thread_seconds() - burn_start;                                            \
        } while (burn_spent < (seconds));                                                          \
        burn_spent;                                                                                \
    })

#endif
