#include "libprof/signal/output/outbox.h"

#include "libprof/signal/os/kernel.h"
#include "libprof/signal/os/probes.h"
#include "libprof/signal/output/destination.h"
#include "libprof/signal/output/sharing.h"
#include "libprof/signal/output/sink.h"

/* A batch is sent at this size, when the ring still has room for any sample and a wrap before it.
 */
#define BATCH_SIZE (44u << 10)
/* profd's period, and some slack. In microseconds. */
#define STORING_TIME 1100000

_Static_assert(BATCH_SIZE + 2 * ADDITION_SIZE_MAX < RING_SLOT_SIZE - sizeof(struct ring_control),
               "a ring that is sent when it asks to be drops nothing");

/* A ring starts private, since sharing it takes a lock that a sample cannot wait for. */
static bool have_ring(struct ring *ring)
{
    if (ring->control)
        return true;
    long slot = ring_slot_map(-1, 0);
    if (slot < 0)
        run_note_obstacle(OBSTACLE_NO_MEMORY, -slot);
    else
        ring_init(ring, (void *)slot, RING_SLOT_SIZE);
    return slot >= 0;
}

static bool sink_reads_deltas(void)
{
    return destination_is_file() || sharing_block_version() >= BLOCK_VERSION_DELTAS;
}

/* Also gives back the pages that a burst, or a stall of profd, has left behind. */
static void wrap_early(struct outbox *outbox)
{
    struct ring *ring = &outbox->ring;
    struct writer rest;
    if (outbox->longest_lap > 2 * ring->head_in_ring &&
        ring_reserve(ring, ring_room_to_end(ring), &rest)) {
        ring_slot_discard(rest.data, rest.capacity);
        outbox->longest_lap = 0;
    }
    ring_wrap(ring);
}

/*
 * If profd is killed, what it has not stored must still be here to send again. It stores a batch up
 * to a period after that ends, and its death shows only when the next one is sent.
 */
static bool may_wrap_early(const struct outbox *outbox, uint64_t now)
{
    const struct ring *ring = &outbox->ring;
    if (destination_is_file())
        return ring_should_wrap_early(ring, ring->sent);
    return outbox->batch.writes_deltas && /* profd 0.1 cannot salvage past so much padding */
           now - outbox->lap_began >= STORING_TIME + 2 * (now - outbox->batch_began) &&
           ring_should_wrap_early(ring, ring->control->stored);
}

static void begin_batch(struct outbox *outbox, uint64_t now)
{
    struct ring *ring = &outbox->ring;
    outbox->batch.writes_deltas = sink_reads_deltas();
    outbox->longest_lap = LARGER(outbox->longest_lap, ring->head_in_ring);
    if (may_wrap_early(outbox, now))
        wrap_early(outbox);
    if (!ring->head_in_ring)
        outbox->lap_began = now;
    outbox->batch_began = now;
    outbox->batch_start = ring->head;
}

static bool append(struct outbox *outbox, struct identity *identity,
                   const struct named_trace *stack, struct sample *sample)
{
    struct ring *ring = &outbox->ring;
    struct batch *batch = &outbox->batch;
    /* No batch crosses the end of the ring, or outgrows a message. */
    for (batch->open &= ring->head_in_ring != 0;; batch->open = false) {
        if (!batch->open)
            begin_batch(outbox, sample->time);
        else if (!batch->writes_deltas) /* profd may have just asked for them */
            batch->writes_deltas = sink_reads_deltas();
        struct batch_addition addition = batch_prepare(batch, identity, stack, sample);
        if (addition.size_max > ring_room_to_end(ring)) {
            if (!ring_wrap(ring))
                return false;
        } else if (ring->head - outbox->batch_start + addition.size_max <= BLOCK_MESSAGE_MAX) {
            struct writer room;
            if (!ring_reserve(ring, addition.size_max, &room))
                return false;
            batch_write(batch, addition, sample, &room);
            ring_publish(ring, &room);
            return true;
        }
    }
}

bool outbox_offer(struct outbox *outbox, struct identity *identity, const struct named_trace *stack,
                  struct sample *sample)
{
    sample->ordinal = outbox->ordinal;
    sample->time = record_time();
    if (!have_ring(&outbox->ring) || !append(outbox, identity, stack, sample)) {
        /* The batch has noted definitions that were not written. */
        outbox->batch.open = false;
        return false;
    }
    outbox->ordinal++;
    if (outbox->ring.head - LARGER(outbox->ring.sent, outbox->asked_at) >= BATCH_SIZE) {
        outbox->asked_at = outbox->ring.head;
        outbox->due_at = 0;
    }
    return true;
}

bool outbox_add(struct outbox *outbox, struct identity *identity, const struct named_trace *stack,
                struct sample *sample)
{
    if (outbox_offer(outbox, identity, stack, sample))
        return true;
    enum counter reason =
        outbox->ring.control ? COUNTER_DROPPED_RING_FULL : COUNTER_DROPPED_NO_RING;
    run_count(reason, 1);
    sharing_publish_counters();
    PROBE(DROP, identity->tid, reason);
    return false;
}

bool outbox_send(struct outbox *outbox, uint32_t ring_number)
{
    struct ring *ring = &outbox->ring;
    if (!ring->control)
        return true;
    sharing_admit(ring, ring_number, &outbox->memfd_generation);
    if (outbox->sink_generation != sink_generation() && !destination_is_file())
        ring_rewind(ring);
    outbox->sink_generation = sink_generation();
    struct block_header header = {
        .version = sink_reads_deltas() ? BLOCK_VERSION_DELTAS : BLOCK_VERSION_FIRST,
        .type = BLOCK_RAW,
        .ring = ring_number,
    };
    for (struct bytes batch; (batch = ring_unsent_batch(ring)).size;) {
        header.sequence = ring->sent;
        if (!sink_connected() || !sink_send(header, batch, -1))
            return false;
        ring_mark_sent(ring, batch.size);
        PROBE(FLUSH, ring_number, batch.size);
    }
    outbox->batch.open = false;
    outbox->unsent_since = 0;
    return true;
}

void outbox_clear(struct outbox *outbox, bool mapped)
{
    if (mapped && outbox->ring.control)
        ring_slot_unmap(outbox->ring.control);
    outbox->batch.open = false;
    memset(&outbox->ring, 0, sizeof *outbox - offsetof(struct outbox, ring));
}
