/*
 * A thread's CPU clocks, and what each of their signals weighs. All of it is signal-safe, and all
 * but cpu_clock_postpone needs the thread's lock.
 *
 * A CPU timer is checked only at the kernel's ticks, so it serves rates up to the tick rate. For
 * higher ones its first signal opens a perf event, which sees user time; the timer then reports
 * the ticks that land in the kernel. A thread that never meets a tick never pays for an event.
 */
#ifndef LIBPROF_SIGNAL_CPU_CLOCK_H
#define LIBPROF_SIGNAL_CPU_CLOCK_H

#include "libprof/signal/timer.h"

#include <stdatomic.h>

/* Times are nanoseconds of the thread's CPU time. */
struct cpu_clock {
    struct timer timer;
    bool refused; /* the timer, which has been counted */
    bool perf_is_next;
    uint32_t unread;         /* counts the signals for which no clock had to be read */
    void *_Atomic perf_page; /* keeps the event alive */
    int64_t charged;         /* how far samples, and what is known to be uncovered, have reached */
    int64_t settled;         /* how far `charged` has been added to the run's account */
    int64_t user;            /* by the kernel's count of ticks, at the timer's last signal */
    int64_t system;
    int64_t to_skip;   /* of perf's time, as already charged; negative if perf has missed some */
    int64_t held;      /* charged, and waiting to weigh enough for a sample */
    int64_t made_up;   /* charged by the wall clock, ahead of the timer */
    uintptr_t last_pc; /* if the last signal was perf's */
    _Atomic int64_t postponed;
};

/* What a signal stands for. No sample is taken if `nanoseconds` is 0. */
struct charge {
    int64_t nanoseconds;
    uint32_t flags;
};

/* Does nothing if it runs. A `newborn` thread has had no CPU time to speak of. */
void cpu_clock_start(struct thread *thread, bool newborn);
void cpu_clock_stop(struct thread *thread);

/* Counts the CPU time that no sample stands for, if there is more than chance explains. */
void cpu_clock_settle(struct thread *thread);

/* On the thread itself, for each signal of the CPU timer or the perf event. */
struct charge cpu_clock_charge(struct thread *thread, const siginfo_t *info,
                               const ucontext_t *context);

/* The same when the lock is taken: the next sample gets this one's weight. */
void cpu_clock_postpone(struct thread *thread, const siginfo_t *info);

/* For time that one of our own signals kept the thread in the kernel, where perf does not look. */
void cpu_clock_add_unseen(struct thread *thread, int64_t nanoseconds);

/* For a signal of the wall timer that finds the thread running: what is overdue, if anything. */
int64_t cpu_clock_make_up(struct thread *thread, int64_t cpu_time);

int64_t cpu_time_of(const struct thread *thread);

#endif
