#include "format/packed.h"

#include "common/array.h"
#include "format/packed_columns.h"

#include <stdlib.h>
#include <sys/param.h>
#include <zstd.h>

struct kind {
    struct sample_kind fields;
    uint64_t last_value;
};

struct frame {
    uint64_t value;
    uint64_t last_callee;
};

struct stack {
    uint32_t start; /* in stack_frames */
    uint32_t depth;
};

struct unpacked_sample {
    uint64_t ordinal;
    uint64_t value;
    uint64_t time;
    uint32_t kind;
    uint32_t stack;
};

struct packed_reader {
    ZSTD_DCtx *zstd;
    uint8_t *unpacked;
    struct cursor columns[COLUMN_COUNT];
    ARRAY(struct kind) kinds;
    ARRAY(struct frame) frames;
    ARRAY(struct stack) stacks;
    ARRAY(uint64_t) stack_frames;
    ARRAY(struct unpacked_sample) samples;
};

struct packed_reader *packed_reader_new(void)
{
    struct packed_reader *reader = allocated(calloc(1, sizeof *reader));
    reader->zstd = allocated(ZSTD_createDCtx());
    reader->unpacked = allocated(malloc(PACKED_SIZE_MAX));
    return reader;
}

void packed_reader_free(struct packed_reader *reader)
{
    if (!reader)
        return;
    ZSTD_freeDCtx(reader->zstd);
    free(reader->unpacked);
    free(reader->kinds.items);
    free(reader->frames.items);
    free(reader->stacks.items);
    free(reader->stack_frames.items);
    free(reader->samples.items);
    free(reader);
}

bool packed_summarize(struct bytes payload, struct packed_summary *summary)
{
    if (payload.size < sizeof *summary)
        return false;
    memcpy(summary, payload.data, sizeof *summary);
    return summary->first_time <= summary->last_time && summary->samples <= PACKED_SAMPLES_MAX &&
           summary->unpacked_size <= PACKED_SIZE_MAX;
}

static bool unpack_columns(struct packed_reader *reader, struct bytes payload,
                           const struct packed_summary *summary)
{
    size_t size =
        ZSTD_decompressDCtx(reader->zstd, reader->unpacked, summary->unpacked_size,
                            payload.data + sizeof *summary, payload.size - sizeof *summary);
    if (size != summary->unpacked_size)
        return false;
    struct cursor all = cursor_over(bytes_of(reader->unpacked, size));
    for (size_t i = 0; i < COLUMN_COUNTS; i++)
        reader->columns[i] = cursor_over(cursor_string(&all));
    bool whole = !all.failed;
    reader->columns[COLUMN_COUNTS] = cursor_over(cursor_string(&all));
    return whole;
}

static bool check_records(struct cursor records)
{
    for (struct record record; record_next(&records, &record);) {
        if (record.type == RECORD_SAMPLE)
            return false;
    }
    return !records.failed;
}

static bool read_kinds(struct packed_reader *reader)
{
    struct cursor *column = &reader->columns[COLUMN_KINDS];
    for (reader->kinds.count = 0; column->left;) {
        if (reader->kinds.count == PACKED_SAMPLES_MAX)
            return false;
        struct sample_kind *kind = &ARRAY_EXTEND(&reader->kinds, 1)->fields;
        kind->ring = cursor_varint(column);
        kind->thread = cursor_varint(column);
        kind->labels = cursor_varint(column);
        kind->metric = cursor_varint(column);
        kind->flags = cursor_varint(column);
        if (kind->ring > UINT16_MAX)
            return false;
    }
    return !column->failed;
}

/* Reading a store spends most of its time here and in read_stacks, so neither zeroes its arrays. */
static bool read_frames(struct packed_reader *reader)
{
    struct cursor column = reader->columns[COLUMN_FRAMES];
    size_t count = 0, room = MIN(column.left, PACKED_FRAMES_MAX);
    ARRAY_RESERVE(&reader->frames, room);
    struct frame *frames = reader->frames.items;
    for (uint64_t frame = 0; column.left && count < room; count++) {
        frame += cursor_varint(&column);
        frames[count] = (struct frame){.value = frame};
    }
    reader->frames.count = count;
    return !column.left && !column.failed;
}

static bool read_stacks(struct packed_reader *reader)
{
    struct cursor shapes = reader->columns[COLUMN_SHAPES],
                  callees = reader->columns[COLUMN_CALLEES];
    struct frame *frames = reader->frames.items;
    size_t frame_count = reader->frames.count, depth = 0, count = 0, used = 0;
    uint32_t path[STACK_DEPTH_MAX];   /* frame numbers, root first */
    uint64_t values[STACK_DEPTH_MAX]; /* their frames, leaf first, up to the end of the array */
    uint64_t last_root = 0;

    ARRAY_RESERVE(&reader->stacks, MIN(shapes.left, PACKED_SAMPLES_MAX));
    for (; shapes.left; count++) {
        uint64_t dropped = cursor_varint(&shapes), added = cursor_varint(&shapes);
        if (dropped > depth || added > STACK_DEPTH_MAX - (depth - dropped))
            return false;
        depth -= dropped;
        uint64_t *remembered = depth ? &frames[path[depth - 1]].last_callee : &last_root;
        for (; added; added--) {
            uint64_t number = *remembered += unzigzag(cursor_varint(&callees));
            if (number >= frame_count)
                return false;
            path[depth++] = number;
            values[STACK_DEPTH_MAX - depth] = frames[number].value;
            remembered = &frames[number].last_callee;
        }
        if (count == PACKED_SAMPLES_MAX || used + depth > PACKED_FRAMES_MAX)
            return false;
        reader->stacks.items[count] = (struct stack){used, depth};
        ARRAY_RESERVE(&reader->stack_frames, used + depth);
        memcpy(reader->stack_frames.items + used, values + STACK_DEPTH_MAX - depth,
               depth * sizeof *values);
        used += depth;
    }
    reader->stacks.count = count;
    return !shapes.failed && !callees.failed;
}

static bool read_samples(struct packed_reader *reader, const struct packed_summary *summary)
{
    struct cursor *columns = reader->columns;
    uint64_t next_ordinal = 0, time = summary->first_time;

    reader->samples.count = 0;
    struct unpacked_sample *samples = ARRAY_EXTEND(&reader->samples, summary->samples);
    for (size_t i = 0; i < summary->samples; i++) {
        uint64_t kind_number = cursor_varint(&columns[COLUMN_KIND]);
        uint64_t stack = cursor_varint(&columns[COLUMN_STACK]);
        if (kind_number >= reader->kinds.count || stack >= reader->stacks.count)
            return false;
        struct kind *kind = &reader->kinds.items[kind_number];
        next_ordinal += unzigzag(cursor_varint(&columns[COLUMN_ORDINAL]));
        kind->last_value += unzigzag(cursor_varint(&columns[COLUMN_VALUE]));
        time = expected_time(time, kind->fields.metric, kind->last_value) +
               unzigzag(cursor_varint(&columns[COLUMN_TIME]));
        if (time < summary->first_time || time > summary->last_time)
            return false;
        samples[i] =
            (struct unpacked_sample){next_ordinal++, kind->last_value, time, kind_number, stack};
    }
    for (size_t i = COLUMN_KIND; i <= COLUMN_STACK; i++) {
        if (columns[i].failed || columns[i].left)
            return false;
    }
    return true;
}

static void visit(struct packed_reader *reader, const struct packed_visitor *visitor)
{
    for (struct record record; record_next(&reader->columns[COLUMN_RECORDS], &record);)
        visitor->record(visitor->context, &record);

    for (size_t i = 0; i < reader->samples.count; i++) {
        const struct unpacked_sample *unpacked = &reader->samples.items[i];
        const struct sample_kind *kind = &reader->kinds.items[unpacked->kind].fields;
        const struct stack *stack = &reader->stacks.items[unpacked->stack];
        struct sample sample = {
            .ordinal = unpacked->ordinal,
            .time = unpacked->time,
            .thread = kind->thread,
            .labels = kind->labels,
            .metric = kind->metric,
            .flags = kind->flags,
            .value = unpacked->value,
            .depth = stack->depth,
            .frames = reader->stack_frames.items + stack->start,
        };
        /* profd 0.1 keeps the flag and drops the fields, which then read as zeros. */
        if (sample.flags & SAMPLE_COUNTED) {
            sample.count = cursor_varint(&reader->columns[COLUMN_COUNTS]);
            sample.summed = cursor_varint(&reader->columns[COLUMN_COUNTS]);
            sample.detail = cursor_varint(&reader->columns[COLUMN_COUNTS]);
        }
        visitor->sample(visitor->context, kind->ring, &sample, unpacked->stack);
    }
}

bool packed_read(struct packed_reader *reader, struct bytes payload,
                 const struct packed_visitor *visitor)
{
    struct packed_summary summary;
    bool whole = packed_summarize(payload, &summary) && unpack_columns(reader, payload, &summary) &&
                 check_records(reader->columns[COLUMN_RECORDS]) && read_kinds(reader) &&
                 read_frames(reader) && read_stacks(reader) && read_samples(reader, &summary);
    if (whole)
        visit(reader, visitor);
    return whole;
}
