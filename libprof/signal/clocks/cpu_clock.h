/*
 * A thread's CPU timer and perf event: it sets them, reads the kernel's clocks, and leaves the
 * arithmetic to cpu_account.h. Signal-safe; needs the thread's lock.
 *
 * The event is opened at the timer's first signal, so a thread that meets no tick never pays for
 * it.
 */
#ifndef LIBPROF_SIGNAL_CLOCKS_CPU_CLOCK_H
#define LIBPROF_SIGNAL_CLOCKS_CPU_CLOCK_H

#include "libprof/signal/clocks/cpu_account.h"
#include "libprof/signal/clocks/timer.h"

struct cpu_clock {
    struct timer timer;
    pid_t tid;
    bool wants_perf;
    bool perf_is_next;
    void *perf_page;   /* keeps the event alive */
    uintptr_t last_pc; /* if the last signal was perf's */
    int64_t last_user; /* its time in user mode, at the last signal of a timer that stands in for
                          perf */
    struct cpu_account account;
};

/* Does nothing if the clock is running. A `newborn` thread has had no CPU time to speak of. */
void cpu_clock_start(struct cpu_clock *clock, struct timer_target target, bool newborn);
void cpu_clock_stop(struct cpu_clock *clock);

/* On the thread itself, for each signal of the timer or the event. */
struct cpu_charge cpu_clock_signal(struct cpu_clock *clock, const siginfo_t *info,
                                   const ucontext_t *context);

/* In nanoseconds; 0 if the thread has ended. */
int64_t cpu_time_of(pid_t tid);

#endif
