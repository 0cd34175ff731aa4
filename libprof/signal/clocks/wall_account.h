/* How much time off the CPU a thread is owed. Like cpu_account.h, this is pure arithmetic. */
#ifndef LIBPROF_SIGNAL_CLOCKS_WALL_ACCOUNT_H
#define LIBPROF_SIGNAL_CLOCKS_WALL_ACCOUNT_H

#include <stdbool.h>
#include <stdint.h>

/* In nanoseconds: the monotonic clock, and the thread's CPU clock, which is 0 once it has ended. */
struct wall_reading {
    int64_t time;
    int64_t cpu_time;
};

struct wall_account {
    int64_t period;
    int64_t sampled_to;  /* a monotonic time; moves in whole periods, from a random phase */
    int64_t off_charged; /* the value of `time - cpu_time` that has been charged for */
};

struct wall_account wall_account_open(int64_t period, struct wall_reading now, uint64_t random);

/* How long after `time` the next period ends. */
int64_t wall_account_to_period_end(const struct wall_account *account, int64_t time);

/*
 * Moves past the periods that have ended. If the thread `may_have_waited`, gives as many of them as
 * it can have spent off the CPU: a system call may have been busy rather than blocked.
 */
int64_t wall_account_charge(struct wall_account *account, struct wall_reading now,
                            bool may_have_waited);

#endif
