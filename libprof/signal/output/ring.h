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
    return ring->size - ring->head % ring->size;
}

/* Adds whole records that fit before the end. False if that would overwrite unsent bytes. */
bool ring_append(struct ring *ring, struct bytes records);

/* Pads to the end, on the same condition. The gap must be smaller than a record may be. */
bool ring_wrap(struct ring *ring);

/* The oldest batch that has not been sent; empty if there is none. */
struct bytes ring_unsent_batch(const struct ring *ring);

void ring_mark_sent(struct ring *ring, size_t size);

/* Marks as unsent whatever is still here and has not been stored. */
void ring_rewind(struct ring *ring);

#endif
