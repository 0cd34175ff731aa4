/*
 * Finds threads that did not come through our pthread_create: those older than the library, those
 * that libc starts itself, and all of them if the library was dlopened. Signal-safe.
 */
#ifndef LIBPROF_SIGNAL_THREADS_ADOPT_H
#define LIBPROF_SIGNAL_THREADS_ADOPT_H

#include "libprof/signal/threads/thread.h"

/* Starts clocks for new threads and frees the slots of ended ones. The caller's slot is locked. */
void adopt_now(void);

/* The same, at a limited rate. */
void adopt_if_due(void);

/*
 * The caller's slot, if a timer's signal was meant for it. An adopted thread gets its
 * `current_thread` here, at its first signal.
 */
struct thread *adopt_resolve(const siginfo_t *info, ucontext_t *context);

/* In the child of a fork, where a thread that is gone may have been scanning. */
void adopt_after_fork(void);

#endif
