/*
 * Samples a thread's time off the CPU; the CPU clocks go on sampling the rest. Signal-safe, and
 * each function needs the thread's lock.
 *
 * A monotonic timer finds out where a thread waits. The thread is then *parked*: its timer stops
 * and its stack is kept. One waiting thread, the *sentinel*, keeps a slow timer. It reads the
 * parked threads' CPU clocks, writes their samples for them, and wakes only those that have run.
 */
#ifndef LIBPROF_SIGNAL_WALL_CLOCK_H
#define LIBPROF_SIGNAL_WALL_CLOCK_H

#include "libprof/signal/timer.h"

#include <stdatomic.h>
#include <ucontext.h>

enum parking {
    NOT_PARKED,
    PARKED_BY_SIGNAL,
    PARKED_IN_WRAPPER, /* in a call that runs with our signal blocked, and announces its end */
};

/* Times are monotonic nanoseconds. */
struct wall_clock {
    struct timer timer;
    _Atomic enum parking parking;
    /* Our signal was let in by a wrapper's ppoll or the like, which therefore has to go on. */
    volatile bool cut_wait_short;
    const char *volatile call; /* that a wrapper is shielding from our signal, or NULL */
    int64_t interval;          /* of the timer */
    int64_t sampled_to;        /* moves in whole periods */
    int64_t off_charged;       /* comparable with the monotonic clock less the thread's CPU clock */
    int64_t cpu_time;          /* at the last signal; while parked, at the last look */
    int64_t waiting_since;
    int64_t seen_parked_at; /* 0 before the sentinel's first look */
    uint64_t sleeps;        /* voluntary context switches, at its last signal */
};

void wall_clock_start(struct thread *thread);
void wall_clock_stop(struct thread *thread);

/* For each signal of the thread's own timer. */
void wall_clock_signal(struct thread *thread, const ucontext_t *context);

/* Parks the caller for a call, named `call`, that our signal must not interrupt. */
void wall_clock_park_here(struct thread *thread, const char *call);

/* Stops the timer of a thread that is parked so. */
void wall_clock_silence(struct thread *thread);

/* The thread is running: if it was parked, charges the wait and frees its trace for other use. */
void wall_clock_resume(struct thread *thread);
/* The same for a sample of CPU time, whose stack it takes. */
void wall_clock_resume_and_walk(struct thread *thread, const ucontext_t *context);

/* Charges a wait that is still going on. */
void wall_clock_settle(struct thread *thread);

/* In the child of a fork. */
void wall_clock_forget_sentinel(void);

#endif
