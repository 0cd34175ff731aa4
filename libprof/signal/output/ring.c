#include "libprof/signal/output/ring.h"

#include "format/block.h"

#include <sys/param.h>

/* A shorter lap would save next to nothing. */
#define LAP_SIZE_MIN (6u << 10)

static uint8_t *byte_at(const struct ring *ring, uint64_t offset)
{
    return (uint8_t *)(ring->control + 1) + offset % ring->size;
}

void ring_init(struct ring *ring, void *slot, uint32_t slot_size)
{
    *ring = (struct ring){.control = slot, .size = slot_size - sizeof *ring->control};
}

static void advance_head(struct ring *ring, size_t size)
{
    ring->head += size;
    ring->head_in_ring = size < ring_room_to_end(ring) ? ring->head_in_ring + size : 0;
    /* Pairs with profd's read of the head before it copies the records. */
    atomic_store_explicit(&ring->control->head, ring->head, memory_order_release);
}

void ring_move(struct ring *ring, void *slot)
{
    struct ring_control *control = slot;
    memcpy(control + 1, ring->control + 1, ring->head < ring->size ? ring->head : ring->size);
    control->stored = ring->control->stored;
    control->tail = ring->tail;
    control->sent = ring->sent;
    ring->control = control;
    advance_head(ring, 0);
}

/* Each padding record counts as a batch. */
static size_t batch_size(const struct ring *ring, uint64_t start)
{
    const uint8_t *batch = byte_at(ring, start);
    size_t limit = ring->size - start % ring->size;
    if (limit > ring->head - start)
        limit = ring->head - start;
    size_t size = 0;
    while (size < limit) {
        uint16_t header[2];
        memcpy(header, batch + size, sizeof header);
        if (!header[1] || header[1] % RECORD_HEADER_SIZE || header[1] > limit - size)
            return MIN(limit, BLOCK_MESSAGE_MAX);
        if (size && (header[0] == RECORD_PROCESS || header[0] == RECORD_PADDING))
            break;
        size += header[1];
    }
    return size;
}

static bool make_room(struct ring *ring, size_t size)
{
    uint64_t end = ring->head + size;
    if (end - ring->sent > ring->size)
        return false;
    if (end - ring->tail > ring->size) {
        while (end - ring->tail > ring->size)
            ring->tail += batch_size(ring, ring->tail);
        /* Pairs with profd's read of it before it looks at the socket: what is passed was sent. */
        atomic_store_explicit(&ring->control->tail, ring->tail, memory_order_release);
        /* Pairs with profd's read of the tail after it has copied: new bytes imply the new tail. */
        atomic_thread_fence(memory_order_release);
    }
    return true;
}

bool ring_reserve(struct ring *ring, size_t size, struct writer *room)
{
    *room = writer_over((uint8_t *)(ring->control + 1) + ring->head_in_ring, size);
    return make_room(ring, size);
}

void ring_publish(struct ring *ring, const struct writer *room)
{
    advance_head(ring, room->size);
}

bool ring_wrap(struct ring *ring)
{
    if (!make_room(ring, ring_room_to_end(ring)))
        return false;
    bool all_was_sent = ring->sent == ring->head;
    do {
        /* The odd part comes first, so that any other header is always on the same page. */
        uint16_t header[2] = {RECORD_PADDING, (ring_room_to_end(ring) - 1) % RECORD_SIZE_MAX + 1};
        memcpy(byte_at(ring, ring->head), header, sizeof header);
        advance_head(ring, header[1]);
    } while (ring->head_in_ring);
    if (all_was_sent)
        ring_mark_sent(ring, ring->head - ring->sent);
    return true;
}

bool ring_should_wrap_early(const struct ring *ring, uint64_t stored)
{
    return ring->sent == ring->head && ring->head_in_ring >= LAP_SIZE_MIN &&
           ring->head - stored <= ring->head_in_ring / 2;
}

struct bytes ring_unsent_batch(struct ring *ring)
{
    for (;;) {
        struct bytes batch = bytes_of(byte_at(ring, ring->sent), batch_size(ring, ring->sent));
        struct cursor first = cursor_over(batch);
        if (cursor_fixed(&first, sizeof(uint16_t)) != RECORD_PADDING)
            return batch;
        ring_mark_sent(ring, batch.size);
    }
}

void ring_mark_sent(struct ring *ring, size_t size)
{
    ring->sent += size;
    /* Pairs with profd's read of it before salvage: all before it is in the socket. */
    atomic_store_explicit(&ring->control->sent, ring->sent, memory_order_release);
}

void ring_rewind(struct ring *ring)
{
    uint64_t stored = ring->control->stored;
    uint64_t start = ring->tail;
    while (start < ring->sent) {
        uint64_t end = start + batch_size(ring, start);
        if (end > stored)
            break;
        start = end;
    }
    if (start < ring->sent)
        ring->sent = start;
    ring_mark_sent(ring, 0);
}
