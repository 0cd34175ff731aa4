#include "profd/rings.h"

#include "profd/clock.h"
#include "profd/probes.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* Every client may have this many rings. Any more come from a pool, which bounds the memory. */
#define OWN_RINGS  256
#define POOL_RINGS (1u << 19)
/* A step of salvage ends once it has read this much, counting a page for each ring. */
#define STEP_SIZE (512u << 10)
#define PAGE      4096

struct offsets {
    uint64_t head, tail, sent, stored;
};

const char *rings_open(struct rings *rings, struct hello geometry, int memfd)
{
    *rings = (struct rings){.memfd = -1};
    if (memfd < 0)
        return NULL;
    if (!geometry.slot_size || geometry.slot_size % PAGE ||
        geometry.slot_size > RING_SLOT_SIZE_MAX || geometry.slot_count > RING_COUNT_MAX)
        return "its rings have an impossible size";
    /*
     * Only a file in memory can have seals, so this also shows that a read will not wait for a
     * device.
     */
    int seals = fcntl(memfd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || !(seals & F_SEAL_GROW))
        return "its shared memory is not sealed";
    struct stat status;
    if (fstat(memfd, &status) ||
        (uint64_t)status.st_size < shared_slot_offset(geometry.slot_size, geometry.slot_count))
        return "its shared memory is smaller than its rings";
    rings->memfd = memfd;
    rings->geometry = geometry;
    return NULL;
}

static size_t pooled(size_t ring_count)
{
    return ring_count > OWN_RINGS ? ring_count - OWN_RINGS : 0;
}

void rings_close(struct rings *rings, struct collector *collector)
{
    collector->pooled_rings -= pooled(rings->positions.count);
    free(rings->positions.items);
    if (rings->memfd >= 0)
        close(rings->memfd);
}

static struct ring_position *position_of(struct rings *rings, struct collector *collector,
                                         size_t ring)
{
    size_t count = rings->positions.count;
    if (ring >= count) {
        size_t wanted = pooled(ring + 1) - pooled(count);
        if (ring >= RING_COUNT_MAX || collector->pooled_rings + wanted > POOL_RINGS)
            return NULL;
        collector->pooled_rings += wanted;
        ARRAY_EXTEND(&rings->positions, ring + 1 - count);
    }
    return &rings->positions.items[ring];
}

/* Takes batches that began at ring offset `start`, skipping the samples that were taken before. */
static bool take(struct ring_position *position, struct stream *stream, uint16_t ring,
                 uint64_t start, struct bytes batches)
{
    if (start + batches.size <= position->taken)
        return true;
    size_t known = position->taken > start ? position->taken - start : 0;
    struct batches_taken taken = stream_take_batches(stream, ring, batches, known);
    if (taken.size > known) {
        position->taken = start + taken.size;
        position->batch = start + taken.last_batch;
    }
    return taken.size == batches.size;
}

/* The client has sent everything before `end`, so its next batch starts there. */
static void close_batch(struct ring_position *position, uint64_t end)
{
    if (end <= position->taken)
        position->batch = MAX(position->batch, end);
}

bool rings_take(struct rings *rings, struct stream *stream, const struct block_header *header,
                struct bytes payload)
{
    struct ring_position *position = position_of(rings, stream->collector, header->ring);
    if (!position || !take(position, stream, header->ring, header->sequence, payload))
        return false;
    close_batch(position, header->sequence + payload.size);
    return true;
}

static bool copy_out(const struct rings *rings, void *copy, size_t size, uint64_t offset)
{
    return pread(rings->memfd, copy, size, offset) == (ssize_t)size;
}

/* All zeros if they make no sense. */
static struct offsets read_offsets(const struct rings *rings, uint32_t ring)
{
    struct ring_control control;
    uint64_t slot = shared_slot_offset(rings->geometry.slot_size, ring);
    if (!copy_out(rings, &control, sizeof control, slot) || control.tail > control.head)
        return (struct offsets){0};
    /* Pairs with the client's release of these, so that records are read after the head. */
    atomic_thread_fence(memory_order_acquire);
    return (struct offsets){control.head, control.tail, control.sent, control.stored};
}

/* Gives the number of bytes that it read. */
static size_t salvage_ring(struct rings *rings, struct stream *stream, uint32_t ring, int socket)
{
    static uint8_t copy[RING_SLOT_SIZE_MAX];
    size_t ring_size = rings->geometry.slot_size - sizeof(struct ring_control);
    struct offsets before = read_offsets(rings, ring);
    struct ring_position *position =
        before.head ? position_of(rings, stream->collector, ring) : NULL;
    if (!position || before.head <= position->taken)
        return 0;

    /* An earlier connection may have stored some of it. */
    uint64_t start = MAX(position->batch, before.stored <= before.head ? before.stored : 0);
    /*
     * Part of the ring was sent and then overwritten. Samples are taken in order, so wait until
     * those messages have been read.
     */
    if (before.tail > start && message_bytes_waiting(socket))
        return 0;
    start = MAX(start, before.tail);
    if (start >= before.head || before.head - start > ring_size)
        return 0;

    size_t size = before.head - start, first = MIN(size, ring_size - start % ring_size);
    uint64_t base =
        shared_slot_offset(rings->geometry.slot_size, ring) + sizeof(struct ring_control);
    if (!copy_out(rings, copy, first, base + start % ring_size) ||
        (first < size && !copy_out(rings, copy + first, size - first, base)))
        return size;
    /* Pairs with the client's fence between moving the tail and reusing the bytes behind it. */
    atomic_thread_fence(memory_order_acquire);
    struct offsets after = read_offsets(rings, ring);
    if (after.tail > start || after.head < before.head)
        return size;

    uint64_t samples = stream->samples;
    if (!take(position, stream, ring, start, bytes_of(copy, size)))
        stream->collector->totals.malformed_blocks++;
    close_batch(position, before.sent);
    samples = stream->samples - samples;
    stream->collector->totals.salvaged_samples += samples;
    PROBE(SALVAGE, stream->peer.pid, ring, samples);
    return size;
}

bool rings_salvage(struct rings *rings, struct stream *stream, int socket)
{
    struct shared_header header;
    if (rings->memfd < 0 || !copy_out(rings, &header, sizeof header, 0))
        return true;
    uint64_t used = header.slots_used;
    for (size_t cost = 0; rings->next_to_salvage < MIN(used, rings->geometry.slot_count);) {
        if (cost >= STEP_SIZE)
            return false;
        cost += PAGE + salvage_ring(rings, stream, rings->next_to_salvage++, socket);
    }
    rings->next_to_salvage = 0;

    struct tally_record tally = {.time = wall_time()};
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        tally.counters[i] = header.counters[i];
    stream_take_tally(stream, &tally);
    return true;
}

bool rings_read_requests(const struct rings *rings, struct shared_requests *requests)
{
    return rings->memfd >= 0 &&
           copy_out(rings, requests, sizeof *requests, SHARED_REQUESTS_OFFSET) &&
           requests->frequency;
}

bool rings_request(const struct rings *rings, size_t offset, uint32_t value)
{
    return pwrite(rings->memfd, &value, sizeof value, SHARED_REQUESTS_OFFSET + offset) > 0;
}

void rings_acknowledge(struct rings *rings)
{
    for (uint32_t ring = 0; ring < MIN(rings->positions.count, rings->geometry.slot_count);
         ring++) {
        struct ring_position *position = &rings->positions.items[ring];
        if (position->acknowledged == position->batch)
            continue;
        position->acknowledged = position->batch;
        /*
         * A write to a page that the client never used would allocate it, and charge it to profd.
         */
        if (read_offsets(rings, ring).head < position->batch)
            continue;
        uint64_t stored = shared_slot_offset(rings->geometry.slot_size, ring) +
                          offsetof(struct ring_control, stored);
        if (pwrite(rings->memfd, &position->batch, sizeof position->batch, stored) < 0)
            return; /* The client may then resend too much; readers drop the repeats. */
    }
}
