/* Decides when rings are sent. Signal-safe. */
#ifndef LIBPROF_SIGNAL_THREADS_FLUSH_H
#define LIBPROF_SIGNAL_THREADS_FLUSH_H

#include "libprof/signal/threads/thread.h"

/* After each sample, with the thread's lock. If the sink is busy the next sample tries again. */
void flush_if_due(struct thread *thread);

/* Sends everything, with no lock held. True if all was taken before `deadline`. */
bool flush_all(int64_t deadline);

/* While the process exits no later flush may come, so each sample is sent at once. */
void flush_every_sample(bool wanted);

#endif
