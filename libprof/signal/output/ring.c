#include "libprof/signal/output/ring.h"

#include "format/block.h"

static uint8_t *byte_at(const struct ring *ring, uint64_t offset)
{
    return (uint8_t *)(ring->control + 1) + offset % ring->size;
}

void ring_init(struct ring *ring, void *slot, uint32_t slot_size)
{
    *ring = (struct ring){.control = slot, .size = slot_size - sizeof *ring->control};
}

static void publish_head(struct ring *ring, uint64_t head)
{
    ring->head = head;
    /* Pairs with profd's read of the head before it copies the records. */
    atomic_store_explicit(&ring->control->head, head, memory_order_release);
}

void ring_move(struct ring *ring, void *slot)
{
    struct ring_control *control = slot;
    memcpy(control + 1, ring->control + 1, ring->head < ring->size ? ring->head : ring->size);
    control->stored = ring->control->stored;
    control->tail = ring->tail;
    control->sent = ring->sent;
    ring->control = control;
    publish_head(ring, ring->head);
}

/* A batch takes in the padding after it, if that leaves it small enough to send. */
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
            return limit;
        if (size && (header[0] == RECORD_PROCESS || size + header[1] > BLOCK_MESSAGE_MAX))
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
        atomic_store_explicit(&ring->control->tail, ring->tail, memory_order_relaxed);
        /* Pairs with profd's read of the tail after it has copied: new bytes imply the new tail. */
        atomic_thread_fence(memory_order_release);
    }
    return true;
}

bool ring_append(struct ring *ring, struct bytes records)
{
    if (!make_room(ring, records.size))
        return false;
    memcpy(byte_at(ring, ring->head), records.data, records.size);
    publish_head(ring, ring->head + records.size);
    return true;
}

bool ring_wrap(struct ring *ring)
{
    size_t gap = ring_room_to_end(ring);
    if (!make_room(ring, gap))
        return false;
    uint16_t header[2] = {RECORD_PADDING, gap};
    memcpy(byte_at(ring, ring->head), header, sizeof header);
    publish_head(ring, ring->head + gap);
    return true;
}

struct bytes ring_unsent_batch(const struct ring *ring)
{
    return bytes_of(byte_at(ring, ring->sent), batch_size(ring, ring->sent));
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
