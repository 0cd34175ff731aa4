/* Decides when rings are sent, and sends them with the counters and notes. Signal-safe. */
#ifndef LIBPROF_SIGNAL_FLUSH_H
#define LIBPROF_SIGNAL_FLUSH_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* How a thread's ring stands with the sink. Times are monotonic. */
struct outbox {
    int64_t due_at;
    _Atomic int64_t unsent_since; /* 0 if all is sent; read by others without the lock */
    uint32_t sink_generation;
    uint32_t memfd_generation;
};

struct thread;

/* After each sample, with the thread's lock. If the sink is busy the next sample tries again. */
void flush_if_due(struct thread *thread, bool batch_filled);

/* The next two need the sink's lock, and are true if all was taken. */

/* Sends the counters, the notes and the process record, as far as they have changed. */
bool flush_news(bool insistent);

/* Sends a locked thread's ring, after flush_news. */
bool flush_ring(struct thread *thread);

#endif
