#include "libprof/signal/sample.h"

#include "libprof/signal/binaries.h"
#include "libprof/signal/modules/ids.h"
#include "libprof/signal/modules/jit_table.h"
#include "libprof/signal/modules/modules.h"
#include "libprof/signal/os/probes.h"
#include "libprof/signal/sharing.h"
#include "libprof/signal/thread.h"

#include <sys/prctl.h>

#define BATCH_SIZE       (16u << 10)
#define SPACING_IN_WALKS 8
#define KERNEL_NAME_SIZE 16
/* A name can change behind our wrappers, so it is read again: ever less often, while it stays. */
#define NAME_LIFETIME_FIRST (5 * MILLISECOND)
#define NAME_LIFETIME_MAX   (250 * MILLISECOND)
/* A sample record, less its frames. */
#define SAMPLE_FIELDS_MAX (RECORD_HEADER_SIZE * 2 + VARINT_SIZE_MAX * 8)

void identity_reset(struct identity *identity)
{
    memset(identity, 0, offsetof(struct identity, labels));
}

static void refresh_name(struct identity *identity)
{
    int64_t now = clock_read(CLOCK_MONOTONIC_COARSE);
    uint32_t renamings = sampler.renamings;
    if (identity->named || (now < identity->name_due_at && renamings == identity->renamings_seen))
        return;
    identity->renamings_seen = renamings;
    char name[KERNEL_NAME_SIZE] = {0};
    KERNEL(prctl, PR_GET_NAME, name, 0L, 0L, 0L);
    if (memcmp(name, identity->name, sizeof name) != 0) {
        memcpy(identity->name, name, sizeof name);
        identity->id = 0;
        identity->name_lifetime = 0;
    }
    identity->name_lifetime =
        SMALLER(identity->name_lifetime * 2 + NAME_LIFETIME_FIRST, NAME_LIFETIME_MAX);
    identity->name_due_at = now + identity->name_lifetime;
}

/* Puts a name in place of the first `count` frames. */
static void name_leaf(struct thread *thread, const char *leaf, uint32_t count)
{
    struct stack_trace *trace = &thread->trace;
    thread->identity.leaf = leaf;
    thread->identity.leaf_id = name_id(bytes_of_text(leaf, LEAF_SIZE_MAX));
    trace->depth -= count;
    memmove(trace->frames + 1, trace->frames + count, trace->depth++ * sizeof *trace->frames);
    trace->frames[0] = frame_make(thread->identity.leaf_id, 0);
}

/* The program asked for `call`. How a wrapper of ours carries that out is of no interest. */
static void name_wrapped_call(struct thread *thread, const char *call)
{
    const struct stack_trace *trace = &thread->trace;
    uint32_t ours = module_find((uintptr_t)name_leaf, false, &thread->unwinder.module_scratch).id;
    uint32_t count = 1;
    while (count < trace->depth && frame_id(trace->frames[count]) == ours)
        count++;
    if (count > 1)
        name_leaf(thread, call, count);
}

void sample_walk_signal(struct thread *thread, const void *context)
{
    refresh_name(&thread->identity);
    thread->identity.leaf_id = 0;
    int64_t start = clock_read(CLOCK_MONOTONIC);
    unwind_signal(&thread->unwinder, context, sampler.settings.max_frames, &thread->trace);
    thread->walk_times[1] = thread->walk_times[0];
    thread->walk_times[0] = clock_read(CLOCK_MONOTONIC) - start;
    if (thread->wall.call)
        name_wrapped_call(thread, thread->wall.call);
}

int64_t sample_least_spacing(const struct thread *thread)
{
    /* One slow walk means little: the thread may have lost the CPU in the middle of it. */
    return SMALLER(thread->walk_times[0], thread->walk_times[1]) * SPACING_IN_WALKS;
}

void sample_walk_here(struct thread *thread, const char *leaf)
{
    refresh_name(&thread->identity);
    unwind_here(&thread->unwinder, SMALLER(sampler.settings.max_frames, STACK_DEPTH_MAX - 1),
                &thread->trace);
    name_leaf(thread, leaf, 0);
}

static void forget_ids(struct batch *batch)
{
    memset(batch->ids, 0, sizeof batch->ids);
    batch->id_count = 0;
}

static void open_batch(struct thread *thread, struct writer *writer)
{
    struct batch *batch = &thread->batch;
    batch->open = true;
    batch->start = thread->ring.head;
    batch->thread_id = batch->labels_id = 0;
    forget_ids(batch);
    run_put_process(writer);
}

static void define_identity(struct thread *thread, struct writer *writer)
{
    struct identity *identity = &thread->identity;
    if (!identity->id)
        identity->id = thread_id_next();
    if (thread->batch.thread_id != identity->id) {
        struct bytes name = bytes_of_text(identity->name, NAME_SIZE);
        record_put_thread(writer, &(struct thread_record){identity->id, thread->tid, name});
        thread->batch.thread_id = identity->id;
    }
    if (identity->labels_id && thread->batch.labels_id != identity->labels_id) {
        struct bytes pairs = bytes_of(identity->labels, identity->labels_size);
        record_put_labels(writer, &(struct labels_record){identity->labels_id, pairs});
        thread->batch.labels_id = identity->labels_id;
    }
}

static bool define_code(const struct identity *identity, uint32_t id, struct writer *writer)
{
    if (id == identity->leaf_id) {
        struct code_record name = {.id = id, .name = bytes_of_text(identity->leaf, LEAF_SIZE_MAX)};
        return record_put_code(writer, &name);
    }
    if (id >= MODULE_ID_LIMIT)
        return jit_put_record(id, writer);
    binaries_notice(id);
    return module_put_record(id, writer);
}

static void define_frames(struct thread *thread, struct writer *writer)
{
    struct batch *batch = &thread->batch;
    uint32_t previous = 0;
    for (uint32_t i = 0; i < thread->trace.depth; i++) {
        uint32_t id = frame_id(thread->trace.frames[i]);
        if (!id || id == previous)
            continue;
        previous = id;
        if (batch->id_count == BATCH_ID_SLOTS / 4 * 3)
            forget_ids(batch);
        /* An odd multiplier spreads out the ids, which come in runs. */
        uint32_t slot = id * 613 % BATCH_ID_SLOTS;
        while (batch->ids[slot] && batch->ids[slot] != id)
            slot = (slot + 1) % BATCH_ID_SLOTS;
        if (!batch->ids[slot] && define_code(&thread->identity, id, writer)) {
            batch->ids[slot] = id;
            batch->id_count++;
        }
    }
}

/* The sample, after whatever its batch still lacks. */
static struct bytes encode(struct thread *thread, struct sample *sample)
{
    size_t reserved = SAMPLE_FIELDS_MAX + sample->depth * sizeof *sample->frames;
    struct writer writer = writer_over(thread->batch.scratch, SAMPLE_BYTES_MAX - reserved);
    if (!thread->batch.open)
        open_batch(thread, &writer);
    define_identity(thread, &writer);
    define_frames(thread, &writer);
    writer.capacity = SAMPLE_BYTES_MAX;
    sample->thread = thread->identity.id;
    record_put_sample(&writer, sample);
    return writer_bytes(&writer);
}

static bool append(struct thread *thread, struct sample *sample)
{
    struct ring *ring = &thread->ring;
    if (ring->head % ring->size == 0)
        thread->batch.open = false;
    struct bytes records = encode(thread, sample);
    if (records.size > ring_room_to_end(ring)) {
        thread->batch.open = false;
        if (!ring_wrap(ring))
            return false;
        records = encode(thread, sample);
    }
    return ring_append(ring, records);
}

static void count_drop(struct thread *thread, enum counter reason)
{
    run_count(reason, 1);
    sharing_publish_counters();
    PROBE(DROP, (pid_t)thread->tid, reason);
    /* The batch believes in definitions that were not written. */
    thread->batch.open = false;
}

/* A ring starts private, since sharing it takes a lock that a sample cannot wait for. */
static bool have_ring(struct ring *ring)
{
    if (ring->control)
        return true;
    void *slot = slot_map(NULL, ring_slot_size(), -1, 0);
    if (slot)
        ring_init(ring, slot, ring_slot_size());
    else
        run_refused(REFUSED_MEMORY, errno);
    return slot != NULL;
}

void sample_commit(struct thread *thread, enum metric metric, uint32_t flags, uint64_t value)
{
    struct batch *batch = &thread->batch;
    struct sample sample = {
        .ordinal = batch->ordinal,
        .time = record_time(),
        .labels = thread->identity.labels_id,
        .metric = metric,
        .flags = flags | thread->trace.end,
        .value = value,
        .depth = thread->trace.depth,
        .frames = thread->trace.frames,
    };
    bool batch_filled = false;
    if (!have_ring(&thread->ring)) {
        count_drop(thread, COUNTER_DROPPED_NO_RING);
    } else if (!append(thread, &sample)) {
        count_drop(thread, COUNTER_DROPPED_RING_FULL);
    } else {
        batch->ordinal++;
        batch_filled = thread->ring.head - batch->start >= BATCH_SIZE;
        batch->open = !batch_filled;
    }
    flush_if_due(thread, batch_filled);
}

void sample_forget_ring(struct thread *thread, bool mapped)
{
    if (mapped && thread->ring.control)
        KERNEL(munmap, thread->ring.control, (size_t)ring_slot_size());
    thread->ring = (struct ring){0};
    thread->outbox = (struct outbox){0};
    thread->batch.open = false;
    thread->batch.ordinal = 0;
}
