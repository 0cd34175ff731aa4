/*
 * Samples threads that are off the CPU, from /proc, without waking them. The scheduler's counts say
 * exactly how long a thread slept and how long it queued for a CPU. Reading its stack now and then
 * shows where.
 */
#ifndef DECODER_OUTSIDE_WAITING_H
#define DECODER_OUTSIDE_WAITING_H

#include "decoder/outside/sampler.h"

/* Gives 0, or the errno value that keeps us from seeing where the thread waits. */
int waiting_try(pid_t pid, pid_t tid);

/* Looks at the threads that are due, and gives when the next is. */
int64_t waiting_look(struct outside *outside, int64_t now);

/* Writes the waits that are still going on, and watches no thread any more. */
void waiting_finish(struct outside *outside, int64_t now);

#endif
