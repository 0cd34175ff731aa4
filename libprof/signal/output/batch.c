#include "libprof/signal/output/batch.h"

#include "libprof/signal/modules/ids.h"
#include "libprof/signal/modules/interpreter.h"
#include "libprof/signal/modules/jit_table.h"
#include "libprof/signal/modules/modules.h"
#include "libprof/signal/output/binaries.h"
#include "libprof/signal/output/jit_names.h"
#include "libprof/signal/output/labels.h"

/* A sample record, less its frames. */
#define SAMPLE_FIELDS_MAX (RECORD_HEADER_SIZE * 2 + VARINT_SIZE_MAX * 11)

static void forget_ids(struct batch *batch)
{
    memset(batch->ids, 0, sizeof batch->ids);
    batch->id_count = 0;
}

static void open_batch(struct batch *batch, struct writer *writer)
{
    batch->open = true;
    batch->thread_id = batch->labels_id = 0;
    forget_ids(batch);
    run_put_process(writer);
}

static void define_identity(struct batch *batch, struct identity *identity, struct writer *writer)
{
    if (!identity->id)
        identity->id = thread_id_next();
    if (batch->thread_id != identity->id) {
        struct bytes name = bytes_of_text(identity->name, NAME_SIZE);
        record_put_thread(writer, &(struct thread_record){identity->id, identity->tid, name});
        batch->thread_id = identity->id;
    }
}

/* Merges the process's labels with the thread's, which win, and returns the id of the set. */
static uint64_t define_labels(struct batch *batch, const struct identity *identity,
                              struct writer *writer)
{
    uint64_t id = identity->labels_id ^ settings.labels_id >> 1;
    if (id && batch->labels_id != id) {
        struct bytes own = bytes_of(identity->labels, identity->labels_size);
        struct writer pairs = writer_over(batch->labels, sizeof batch->labels);
        labels_put_except(&pairs, bytes_of(settings.labels, settings.labels_size), own);
        writer_put(&pairs, own.data, own.size);
        record_put_labels(writer, &(struct labels_record){id, writer_bytes(&pairs)});
        batch->labels_id = id;
    }
    return id;
}

static bool define_code(const struct named_trace *stack, uint32_t id, struct writer *writer)
{
    if (id == stack->leaf_id) {
        struct code_record name = {.id = id, .name = bytes_of_text(stack->leaf, LEAF_SIZE_MAX)};
        return record_put_code(writer, &name);
    }
    if (id >= MODULE_ID_LIMIT)
        return jit_put_record(id, writer);
    if (id_is_python(id))
        return python_function_put_record(&own_interpreter->functions, id, writer);
    binaries_notice(id);
    return module_put_record(id, writer);
}

static void define_frames(struct batch *batch, const struct named_trace *stack,
                          struct writer *writer)
{
    uint32_t previous = 0;
    for (uint32_t i = 0; i < stack->trace.depth; i++) {
        uint32_t id = frame_id(stack->trace.frames[i]);
        if (!id)
            jit_names_notice(stack->trace.frames[i]);
        if (!id || id == previous)
            continue;
        previous = id;
        if (batch->id_count == BATCH_ID_SLOTS / 4 * 3)
            forget_ids(batch);
        /* An odd multiplier spreads out the ids, which come in runs. */
        uint32_t slot = id * 613 % BATCH_ID_SLOTS;
        while (batch->ids[slot] && batch->ids[slot] != id)
            slot = (slot + 1) % BATCH_ID_SLOTS;
        if (!batch->ids[slot] && define_code(stack, id, writer)) {
            batch->ids[slot] = id;
            batch->id_count++;
        }
    }
}

struct bytes batch_encode(struct batch *batch, struct identity *identity,
                          const struct named_trace *stack, struct sample *sample)
{
    sample->depth = stack->trace.depth;
    sample->frames = stack->trace.frames;
    sample->flags |= stack->trace.end;
    size_t reserved = SAMPLE_FIELDS_MAX + sample->depth * sizeof *sample->frames;
    struct writer writer = writer_over(batch->encoded, SAMPLE_BYTES_MAX - reserved);
    if (!batch->open)
        open_batch(batch, &writer);
    define_identity(batch, identity, &writer);
    sample->labels = define_labels(batch, identity, &writer);
    define_frames(batch, stack, &writer);
    writer.capacity = SAMPLE_BYTES_MAX;
    sample->thread = identity->id;
    record_put_sample(&writer, sample);
    return writer_bytes(&writer);
}
