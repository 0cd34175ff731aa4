/*
 * One thread's ring of batches (see format/shared_memory.h). It has one writer at a time, and a
 * reader in another process that it never waits for. Signal-safe.
 */
#ifndef LIBPROF_SIGNAL_OUTPUT_RING_H
#define LIBPROF_SIGNAL_OUTPUT_RING_H

#include "format/shared_memory.h"

/* The offsets are kept here too, so that nothing done to shared memory can mislead the writer. */
struct ring {
    struct ring_control *control; /* the start of the slot; NULL before the first sample */
    uint32_t size;                /* of the part that holds records */
    uint32_t head_in_ring; /* the head modulo that size, which a sample need not divide for */
    uint64_t head;
    uint64_t tail;
    uint64_t sent;
};

/* `slot` is zeroed memory. */
void ring_init(struct ring *ring, void *slot, uint32_t slot_size);

/* Carries on in another zeroed slot of the same size. */
void ring_move(struct ring *ring, void *slot);

/* How many bytes lie between the head and the end of the ring. */
static inline size_t ring_room_to_end(const struct ring *ring)
{
    return ring->size - ring->head_in_ring;
}

/* Room at the head, which must lie before the end. False if that would overwrite unsent bytes. */
bool ring_reserve(struct ring *ring, size_t size, struct writer *room);

/* Adds the whole records that were written there. */
void ring_publish(struct ring *ring, const struct writer *room);

/* Pads to the end, on the same condition as ring_reserve. */
bool ring_wrap(struct ring *ring);

/*
 * Whether to wrap now and leave the rest of the ring untouched, so that it takes no memory. The
 * part in use must be long enough to keep what lies after `stored`, which may have to be resent.
 */
bool ring_should_wrap_early(const struct ring *ring, uint64_t stored);

/* The oldest batch that has not been sent; empty if there is none. Padding counts as sent. */
struct bytes ring_unsent_batch(struct ring *ring);

void ring_mark_sent(struct ring *ring, size_t size);

/* Marks as unsent whatever is still here and has not been stored. */
void ring_rewind(struct ring *ring);

#endif
