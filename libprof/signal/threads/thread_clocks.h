/* Starts and stops both of a thread's clocks. Signal-safe; needs the thread's lock. */
#ifndef LIBPROF_SIGNAL_THREADS_THREAD_CLOCKS_H
#define LIBPROF_SIGNAL_THREADS_THREAD_CLOCKS_H

#include "libprof/signal/threads/thread.h"

/* Does nothing while sampling is off. A `newborn` thread has had no CPU time to speak of. */
void thread_start_clocks(struct thread *thread, bool newborn);

void thread_stop_clocks(struct thread *thread);

/* Makes the clocks that run raise what is now the sampling signal. */
void thread_change_signal(struct thread *thread);

#endif
