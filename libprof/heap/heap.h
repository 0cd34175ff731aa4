/* Takes the sampled allocations and frees of companion.h, and keeps the process's heap profile. */
#ifndef LIBPROF_HEAP_HEAP_H
#define LIBPROF_HEAP_HEAP_H

/* A child starts with an empty profile: what it inherits is in its parent's. */
void heap_after_fork(void);

#endif
