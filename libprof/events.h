/* What is reported beside time: allocations, waits for locks, and a runtime's own events. */
#ifndef LIBPROF_EVENTS_H
#define LIBPROF_EVENTS_H

#include "libprof/signal/threads/thread.h"

/*
 * Walks the caller's stack into the slot's `walked`, under a leaf named `subject` or under none.
 * It leaves out the frames of the library that holds `wrapper`, or with none those of the runtime.
 * It needs the slot's lock, inside jit_read_begin.
 */
void event_walk(struct thread *thread, const char *subject, const void *wrapper);

#endif
