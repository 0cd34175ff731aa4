/* Gives threads their slots as they start, and takes them back as they end. */
#ifndef LIBPROF_THREAD_LIFETIME_H
#define LIBPROF_THREAD_LIFETIME_H

#include "libprof/section.h"
#include "libprof/signal/threads/thread.h"

void threads_init(void);

/* The caller's slot, which it is given now if it has none. NULL if none can be had. */
struct thread *thread_self(void);

/* The slot for a thread that is about to start; or NULL, and it starts without us. */
struct thread *thread_prepare(void *(*routine)(void *), void *argument);

/* The routine for a thread that has such a slot, which is its argument. */
void *thread_run(void *slot);

/* In the child of a fork, inside a section. */
void threads_after_fork(void);

#endif
