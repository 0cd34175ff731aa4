/*
 * How much CPU time each signal of a thread's clocks stands for. This is pure arithmetic, from
 * readings to charges; tests/unit/test_clocks.c runs it against a model of the kernel.
 *
 * A CPU timer is checked only at the kernel's ticks, so it serves rates up to the tick rate. For
 * higher rates a perf event samples user time, and the timer reports the ticks in the kernel.
 */
#ifndef LIBPROF_SIGNAL_CLOCKS_CPU_ACCOUNT_H
#define LIBPROF_SIGNAL_CLOCKS_CPU_ACCOUNT_H

#include <stdbool.h>
#include <stdint.h>

/* A thread's CPU clocks. Like every time here, they are in nanoseconds. */
struct cpu_reading {
    int64_t exact;
    int64_t user;   /* grows by a tick at each tick that finds the thread in user mode */
    int64_t system; /* likewise in the kernel */
};

struct cpu_account {
    int64_t period;
    int64_t tick;
    bool has_perf;
    uint32_t unread; /* signals of the timer since the last reading */
    int64_t charged; /* the exact clock's reading up to which time is accounted for */
    int64_t ahead;   /* charged in advance, for coming signals to skip */
    int64_t user;    /* the ticks that have been accounted for */
    int64_t system;
};

struct cpu_charge {
    int64_t nanoseconds; /* the sample's weight; with 0 none is taken */
    int64_t blocked;     /* written off, since the thread had our signal blocked */
    bool in_kernel;
};

struct cpu_account cpu_account_open(int64_t period, int64_t tick, struct cpu_reading now);

/* How to set the timer while there is no perf event. */
int64_t cpu_account_timer_period(const struct cpu_account *account);
int64_t cpu_account_first_expiry(const struct cpu_account *account, uint64_t random);

/* A reading takes system calls, so most signals do without: `now` is then NULL. */
bool cpu_account_timer_needs_reading(const struct cpu_account *account, int overruns);
struct cpu_charge cpu_account_timer(struct cpu_account *account, int overruns,
                                    const struct cpu_reading *now);

/* Whether the rate is one that the timer cannot serve alone, or only in step with the tick. */
bool cpu_account_wants_perf(const struct cpu_account *account);

/* A perf event of this period has been opened, and from now on the timer fires at every tick. */
int64_t cpu_account_perf_period(const struct cpu_account *account);
void cpu_account_add_perf(struct cpu_account *account, struct cpu_reading now);

/* The kernel has refused the event, so the timer's rate is the rate. */
void cpu_account_forgo_perf(struct cpu_account *account);

struct cpu_charge cpu_account_perf(struct cpu_account *account);

/*
 * For a timer signal while perf runs. False if the tick needs cpu_account_tick, and so a whole
 * reading.
 */
bool cpu_account_pass_user_tick(struct cpu_account *account, int64_t user);

/* `has_moved` is whether the thread has run since perf's last signal. */
struct cpu_charge cpu_account_tick(struct cpu_account *account, struct cpu_reading now,
                                   bool has_moved);

/*
 * For a signal of the wall clock's that finds the thread running. Returns CPU time that the CPU
 * clocks should have sampled by now, up to about `most`, and counts it as charged.
 */
int64_t cpu_account_catch_up(struct cpu_account *account, int64_t exact, int64_t most);

#endif
