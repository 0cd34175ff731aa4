/*
 * Walks a thread's stack into its `walked` trace, and stores traces as samples. Signal-safe. Each
 * function needs the thread's lock, and a walk or a store lies inside jit_read_begin.
 */
#ifndef LIBPROF_SIGNAL_THREADS_SAMPLE_H
#define LIBPROF_SIGNAL_THREADS_SAMPLE_H

#include "libprof/signal/threads/thread.h"

/* Walks from where a signal interrupted the thread. True if it is inside a wrapper that waits. */
bool sample_walk_signal(struct thread *thread, const ucontext_t *context);

/* Walks from the caller, under a leaf with this name, which is not copied; or under none. */
void sample_walk_here(struct thread *thread, const char *leaf);

/* How far apart samples must be, so that walking a costly stack does not starve the program. */
int64_t sample_least_spacing(const struct thread *thread);

/* Adds a sample to the ring, or counts it as dropped, and flushes if that is due. While the run is
 * paused it only flushes. */
void sample_store(struct thread *thread, const struct named_trace *stack, enum metric metric,
                  uint32_t flags, uint64_t value);

/* Some thread has been renamed, so each should read its name again. Needs no lock. */
void sample_note_renaming(void);

#endif
