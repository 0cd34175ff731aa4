/* A thread's monotonic timer, with its account. Signal-safe; needs the thread's lock. */
#ifndef LIBPROF_SIGNAL_CLOCKS_WALL_CLOCK_H
#define LIBPROF_SIGNAL_CLOCKS_WALL_CLOCK_H

#include "libprof/signal/clocks/timer.h"
#include "libprof/signal/clocks/wall_account.h"

struct wall_clock {
    struct timer timer;
    int64_t interval; /* a whole number of periods, or 0 while it is disarmed */
    struct wall_account account;
};

/* Starts it with an interval of one period. */
void wall_clock_start(struct wall_clock *clock, struct timer_target target,
                      struct wall_reading now);

void wall_clock_set_interval(struct wall_clock *clock, int64_t interval);

void wall_clock_set_period(struct wall_clock *clock, int64_t period);

/* Carries on as it was, but raises what is now the sampling signal. */
void wall_clock_change_signal(struct wall_clock *clock, struct timer_target target);

#endif
