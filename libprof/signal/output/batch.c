#include "libprof/signal/output/batch.h"

#include "libprof/signal/modules/ids.h"
#include "libprof/signal/modules/interpreter.h"
#include "libprof/signal/modules/jit_table.h"
#include "libprof/signal/modules/modules.h"
#include "libprof/signal/output/binaries.h"
#include "libprof/signal/output/jit_names.h"
#include "libprof/signal/output/labels.h"

static void open_batch(struct batch *batch, struct writer *writer)
{
    batch->open = true;
    batch->number++;
    batch->thread_id = batch->labels_id = 0;
    delta_begin_batch(&batch->last_sample, &batch->last_code);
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

static bool put_code(const struct named_trace *stack, uint32_t id, struct writer *writer)
{
    if (id == stack->leaf_id) {
        struct code_record name = {.id = id, .name = bytes_of_text(stack->leaf, LEAF_SIZE_MAX)};
        return record_put_code(writer, &name);
    }
    if (id >= MODULE_ID_LIMIT)
        return jit_put_record(id, writer);
    return python_function_put_record(&own_interpreter->functions, id, writer);
}

static bool define_id(struct batch *batch, const struct named_trace *stack, uint32_t id,
                      struct writer *writer)
{
    if (id < MODULE_ID_LIMIT && !id_is_python(id)) {
        binaries_notice(id);
        return module_put_record(id, writer);
    }
    size_t start = writer->size;
    if (!put_code(stack, id, writer))
        return false;
    if (batch->writes_deltas)
        delta_shorten_code(writer, start, &batch->last_code);
    return true;
}

/* The first `count` frames. The batch has defined the others. */
static void define_frames(struct batch *batch, const struct named_trace *stack, uint32_t count,
                          struct writer *writer)
{
    const uint64_t *frames = stack->trace.frames;
    uint32_t caller = count < stack->trace.depth ? frame_id(frames[count]) : 0;
    batch->lacks_definitions = false;
    while (count--) {
        uint32_t id = frame_id(frames[count]);
        if (!id)
            jit_names_notice(frames[count]);
        if (!id || id == caller)
            continue;
        caller = id;
        struct defined_id *slot = &batch->ids[~id % BATCH_ID_SLOTS];
        if (slot->id == id && slot->batch == batch->number)
            continue;
        if (define_id(batch, stack, id, writer))
            *slot = (struct defined_id){id, batch->number};
        else
            batch->lacks_definitions = true;
    }
}

struct batch_addition batch_prepare(struct batch *batch, struct identity *identity,
                                    const struct named_trace *stack, struct sample *sample)
{
    sample->depth = stack->trace.depth;
    sample->frames = stack->trace.frames;
    sample->flags |= stack->trace.end;
    struct writer writer =
        writer_over(batch->definitions, ADDITION_SIZE_MAX - sample_size_max(sample->depth));
    if (!batch->open)
        open_batch(batch, &writer);
    define_identity(batch, identity, &writer);
    sample->thread = identity->id;
    sample->labels = define_labels(batch, identity, &writer);
    uint32_t new_frames =
        batch->writes_deltas ? delta_new_frames(&batch->last_sample, sample) : sample->depth;
    define_frames(batch, stack, batch->lacks_definitions ? sample->depth : new_frames, &writer);
    return (struct batch_addition){writer.size, writer.size + sample_size_max(new_frames),
                                   new_frames};
}

void batch_write(struct batch *batch, struct batch_addition addition, const struct sample *sample,
                 struct writer *writer)
{
    writer_put(writer, batch->definitions, addition.definitions_size);
    if (batch->writes_deltas)
        delta_put_sample(writer, &batch->last_sample, sample, addition.new_frames);
    else
        record_put_sample(writer, sample);
}
