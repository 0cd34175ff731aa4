/* Gives threads their slots as they start, and takes them back as they end. */
#ifndef LIBPROF_THREAD_LIFETIME_H
#define LIBPROF_THREAD_LIFETIME_H

#include "libprof/section.h"

void threads_init(void);

/* The caller's slot, which it is given now if it has none. NULL if none can be had. */
struct thread *thread_self(void);

/* In the child of a fork, inside a section. */
void threads_after_fork(void);

#endif
