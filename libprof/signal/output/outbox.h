/* Where one thread's samples wait to be sent. Signal-safe; needs that thread's lock. */
#ifndef LIBPROF_SIGNAL_OUTPUT_OUTBOX_H
#define LIBPROF_SIGNAL_OUTPUT_OUTBOX_H

#include "libprof/signal/output/batch.h"
#include "libprof/signal/output/ring.h"

/* It starts as all zeros. Other times are monotonic. */
struct outbox {
    struct batch batch;
    struct ring ring;
    uint64_t ordinal;     /* of the ring's next sample */
    uint64_t batch_start; /* in the ring */
    uint64_t batch_began; /* these two are times as records have them */
    uint64_t lap_began;
    uint64_t asked_at; /* the head, when its length last made a flush due */
    int64_t due_at;    /* of the next flush */
    int64_t flushed_at;
    _Atomic int64_t unsent_since; /* 0 if all is sent; other threads read it without the lock */
    uint32_t longest_lap;         /* of the ring, since its unused pages were last given back */
    uint32_t sink_generation;
    uint32_t memfd_generation;
};

/* Adds a sample that has its metric, flags and value. False if it was dropped, which is counted. */
bool outbox_add(struct outbox *outbox, struct identity *identity, const struct named_trace *stack,
                struct sample *sample);

/* The same for a sample that the caller can offer again, and so is not lost. */
bool outbox_offer(struct outbox *outbox, struct identity *identity, const struct named_trace *stack,
                  struct sample *sample);

/* Sends the ring, under this number. Needs the sink's lock too. True if all was taken. */
bool outbox_send(struct outbox *outbox, uint32_t ring_number);

/*
 * Forgets what it held, and unmaps the ring. `mapped` is false in the child of a fork, which
 * inherits no ring.
 */
void outbox_clear(struct outbox *outbox, bool mapped);

#endif
