/*
 * Samples a thread's time off the CPU; the CPU clocks go on sampling the rest. Signal-safe, and
 * each function needs the thread's lock.
 *
 * A monotonic timer finds out where a thread waits. The thread is then *parked*: its timer stops
 * and its stack is kept. One waiting thread, the *sentinel*, keeps a slow timer. It reads the
 * parked threads' CPU clocks, writes their samples for them, and wakes only those that have run.
 */
#ifndef LIBPROF_SIGNAL_THREADS_WAITING_H
#define LIBPROF_SIGNAL_THREADS_WAITING_H

#include "libprof/signal/threads/thread.h"

void waiting_start(struct thread *thread);
void waiting_stop(struct thread *thread);

/* For each signal of the thread's own timer. `context` is NULL if sigwait took the signal. */
void waiting_signal(struct thread *thread, const ucontext_t *context);

/* For each sample of CPU time, whose stack has been walked. */
void waiting_note_sample(struct thread *thread, const ucontext_t *context, bool in_wrapper);

/*
 * Parks the caller for a call, with this name, that our signal must not interrupt. False if it has
 * no timer, or is in a handler that interrupted such a call: it must stay parked for that one.
 */
bool waiting_park_here(struct thread *thread, const char *call);

/* The thread is running: charges the wait that has ended, and sets its timer going again. */
void waiting_resume(struct thread *thread);

/* Charges a wait that is still going on. */
void waiting_settle(struct thread *thread);

/* In the child of a fork. */
void waiting_forget_sentinel(void);

#endif
