/* Makes every thread's clocks follow a change of rate. Signal-safe, and it waits for no lock. */
#ifndef LIBPROF_SIGNAL_THREADS_FOLLOW_RATE_H
#define LIBPROF_SIGNAL_THREADS_FOLLOW_RATE_H

#include "libprof/signal/threads/thread.h"

/* Call it at each signal, with the lock of the caller's own thread. */
void follow_rate(struct thread *self);

#endif
