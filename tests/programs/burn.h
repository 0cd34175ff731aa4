/* Spends a known amount of CPU time, by the thread's own clock. */
#ifndef TESTS_BURN_H
#define TESTS_BURN_H

#include <time.h>

static inline double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* A macro, so that the time is the caller's own at any optimisation level. Gives what it spent. */
#define BURN(seconds)                                                                              \
    ({                                                                                             \
        double burn_start = thread_seconds(), burn_spent;                                          \
        do {                                                                                       \
            for (int burn_step = 0; burn_step < 200000; burn_step++)                               \
                __asm__ volatile("");                                                              \
            burn_spent = thread_seconds() - burn_start;                                            \
        } while (burn_spent < (seconds));                                                          \
        burn_spent;                                                                                \
    })

#endif
