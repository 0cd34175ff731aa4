#include "libprof/signal/output/outbox.h"

#include "libprof/signal/os/kernel.h"
#include "libprof/signal/os/probes.h"
#include "libprof/signal/output/destination.h"
#include "libprof/signal/output/sharing.h"
#include "libprof/signal/output/sink.h"

#define BATCH_SIZE (16u << 10)

/* A ring starts private, since sharing it takes a lock that a sample cannot wait for. */
static bool have_ring(struct ring *ring)
{
    if (ring->control)
        return true;
    long slot = ring_slot_map(NULL, ring_slot_size(), -1, 0);
    if (slot < 0)
        run_note_obstacle(OBSTACLE_NO_MEMORY, -slot);
    else
        ring_init(ring, (void *)slot, ring_slot_size());
    return slot >= 0;
}

static bool append(struct outbox *outbox, struct identity *identity,
                   const struct named_trace *stack, struct sample *sample)
{
    struct ring *ring = &outbox->ring;
    struct batch *batch = &outbox->batch;
    for (;;) {
        /* No batch crosses the end of the ring. */
        batch->open = batch->open && ring->head % ring->size;
        if (!batch->open)
            outbox->batch_start = ring->head;
        struct bytes records = batch_encode(batch, identity, stack, sample);
        if (records.size <= ring_room_to_end(ring))
            return ring_append(ring, records);
        if (!ring_wrap(ring))
            return false;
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
    if (outbox->ring.head - outbox->batch_start >= BATCH_SIZE) {
        outbox->batch.open = false;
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
    while (ring->sent != ring->head) {
        struct bytes batch = ring_unsent_batch(ring);
        struct block_header header = {
            .type = BLOCK_RAW, .ring = ring_number, .sequence = ring->sent};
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
        KERNEL(munmap, outbox->ring.control, (size_t)ring_slot_size());
    memset(outbox, 0, offsetof(struct outbox, batch));
    outbox->batch.open = false;
}
