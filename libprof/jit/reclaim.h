/* Frees what has left the JIT index, once no reader can hold it. It needs the writers' lock. */
#ifndef LIBPROF_JIT_RECLAIM_H
#define LIBPROF_JIT_RECLAIM_H

#include "libprof/signal/modules/jit_index.h"

/*
 * Queues an allocation for release. By the next jit_reclaim it must be unreachable from the trees'
 * roots. `release` may retire more.
 */
void jit_retire(struct jit_garbage *garbage, void (*release)(void *allocation));

/* Releases what it can, without waiting. A later call gets what a reader held back. */
void jit_reclaim(void);

/* In a forked child: forgets the readers, and leaks the garbage if a writer was handling it. */
void jit_reclaim_after_fork(bool writer_was_active);

#endif
