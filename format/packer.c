#include "format/packer.h"

#include "format/block.h"
#include "format/packed_columns.h"

#include <err.h>
#include <stdlib.h>
#include <zstd.h>

#define COMPRESSION_LEVEL 1
/* A column this long pays for a zstd block, and so for entropy tables, of its own. */
#define OWN_BLOCK_SIZE 128

struct stack {
    const uint64_t *frames; /* leaf first */
    uint32_t depth;
    uint32_t shared; /* frames at the root end that the stack before it has too */
    uint32_t number; /* in the pack */
};

struct frame {
    uint64_t value;
    uint32_t number; /* in `seen_frames` */
};

struct packer {
    ZSTD_CCtx *zstd;
    struct writer columns[COLUMN_COUNT];
    ARRAY(struct stack) stacks;
    ARRAY(uint32_t) stack_ranks; /* from a stack's number in the pack to that in the block */
    struct intern_table seen_frames;
    ARRAY(uint32_t) added_frames; /* as numbers in `seen_frames` */
    ARRAY(struct frame) frames;
    ARRAY(uint32_t) frame_ranks;
    ARRAY(uint64_t) last_callees;
    ARRAY(uint64_t) last_values;
    /* Only the pages that are used ever become memory. */
    uint8_t column_bytes[COLUMN_COUNT][BLOCK_PAYLOAD_MAX];
    uint8_t payload[BLOCK_PAYLOAD_MAX];
};

#define ARRAY_ZEROED(array, new_count) ((array)->count = 0, ARRAY_EXTEND(array, new_count))

struct packer *packer_new(void)
{
    struct packer *packer = allocated(calloc(1, sizeof *packer));
    packer->zstd = allocated(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    return packer;
}

void packer_free(struct packer *packer)
{
    ZSTD_freeCCtx(packer->zstd);
    free(packer->stacks.items);
    free(packer->stack_ranks.items);
    intern_free(&packer->seen_frames);
    free(packer->added_frames.items);
    free(packer->frames.items);
    free(packer->frame_ranks.items);
    free(packer->last_callees.items);
    free(packer->last_values.items);
    free(packer);
}

static uint64_t frame_from_root(const struct stack *stack, uint32_t level)
{
    return stack->frames[stack->depth - 1 - level];
}

static uint32_t shared_depth(const struct stack *a, const struct stack *b)
{
    uint32_t limit = a->depth < b->depth ? a->depth : b->depth, level = 0;
    while (level < limit && frame_from_root(a, level) == frame_from_root(b, level))
        level++;
    return level;
}

static int compare_stacks(const void *left, const void *right)
{
    const struct stack *a = left, *b = right;
    uint32_t level = shared_depth(a, b);
    if (level == a->depth || level == b->depth)
        return (int)a->depth - (int)b->depth;
    return frame_from_root(a, level) < frame_from_root(b, level) ? -1 : 1;
}

static int compare_frames(const void *left, const void *right)
{
    const struct frame *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

/* In this order the stacks walk the call tree depth first, so each node is written once. */
static void sort_stacks(struct packer *packer, const struct pack *pack)
{
    uint32_t count = intern_count(&pack->stacks);
    struct stack *stacks = ARRAY_ZEROED(&packer->stacks, count);
    for (uint32_t i = 0; i < count; i++) {
        struct bytes key = intern_key(&pack->stacks, i);
        stacks[i] = (struct stack){(const uint64_t *)key.data, key.size / sizeof(uint64_t), 0, i};
    }
    qsort(stacks, count, sizeof *stacks, compare_stacks);

    uint32_t *ranks = ARRAY_ZEROED(&packer->stack_ranks, count);
    for (uint32_t i = 0; i < count; i++) {
        ranks[stacks[i].number] = i;
        stacks[i].shared = i ? shared_depth(&stacks[i - 1], &stacks[i]) : 0;
    }
}

static void gather_frames(struct packer *packer)
{
    intern_clear(&packer->seen_frames);
    packer->added_frames.count = packer->frames.count = 0;
    for (size_t i = 0; i < packer->stacks.count; i++) {
        const struct stack *stack = &packer->stacks.items[i];
        uint32_t *added = ARRAY_EXTEND(&packer->added_frames, stack->depth - stack->shared);
        for (uint32_t level = stack->shared; level < stack->depth; level++) {
            uint64_t frame = frame_from_root(stack, level);
            uint32_t number = intern(&packer->seen_frames, &frame, sizeof frame);
            if (number == packer->frames.count)
                ARRAY_PUSH(&packer->frames, ((struct frame){frame, number}));
            *added++ = number;
        }
    }
}

static void write_frames(struct packer *packer)
{
    struct frame *frames = packer->frames.items;
    size_t count = packer->frames.count;
    if (count)
        qsort(frames, count, sizeof *frames, compare_frames);

    uint32_t *ranks = ARRAY_ZEROED(&packer->frame_ranks, count);
    for (size_t i = 0; i < count; i++) {
        ranks[frames[i].number] = i;
        writer_varint(&packer->columns[COLUMN_FRAMES],
                      frames[i].value - (i ? frames[i - 1].value : 0));
    }
}

/* A call site mostly calls what it called before, and a function's frames have close numbers. */
static void write_stacks(struct packer *packer)
{
    uint64_t *last_callees = ARRAY_ZEROED(&packer->last_callees, packer->frames.count);
    uint64_t last_root = 0;
    const uint32_t *added = packer->added_frames.items;
    uint32_t path[STACK_DEPTH_MAX], depth = 0;

    for (size_t i = 0; i < packer->stacks.count; i++) {
        const struct stack *stack = &packer->stacks.items[i];
        writer_varint(&packer->columns[COLUMN_SHAPES], depth - stack->shared);
        writer_varint(&packer->columns[COLUMN_SHAPES], stack->depth - stack->shared);
        for (depth = stack->shared; depth < stack->depth; depth++) {
            uint64_t *last = depth ? &last_callees[path[depth - 1]] : &last_root;
            path[depth] = packer->frame_ranks.items[*added++];
            writer_varint(&packer->columns[COLUMN_CALLEES], zigzag(path[depth] - *last));
            *last = path[depth];
        }
    }
}

static void write_kinds(struct writer *column, const struct pack *pack)
{
    for (uint32_t i = 0; i < intern_count(&pack->kinds); i++) {
        const struct sample_kind *kind = (const void *)intern_key(&pack->kinds, i).data;
        writer_varint(column, kind->ring);
        writer_varint(column, kind->thread);
        writer_varint(column, kind->labels);
        writer_varint(column, kind->metric);
        writer_varint(column, kind->flags);
    }
}

static void write_samples(struct packer *packer, const struct pack *pack)
{
    struct writer *columns = packer->columns;
    const struct sample_kind *kinds = (const void *)pack->kinds.keys.items;
    uint64_t *last_values = ARRAY_ZEROED(&packer->last_values, intern_count(&pack->kinds));
    uint64_t next_ordinal = 0, last_time = pack->first_time;

    for (size_t i = 0; i < pack->samples.count; i++) {
        const struct pack_sample *sample = &pack->samples.items[i];
        uint64_t expected = expected_time(last_time, kinds[sample->kind].metric, sample->value);
        writer_varint(&columns[COLUMN_KIND], sample->kind);
        writer_varint(&columns[COLUMN_ORDINAL], zigzag(sample->ordinal - next_ordinal));
        writer_varint(&columns[COLUMN_VALUE], zigzag(sample->value - last_values[sample->kind]));
        writer_varint(&columns[COLUMN_TIME], zigzag(sample->time - expected));
        writer_varint(&columns[COLUMN_STACK], packer->stack_ranks.items[sample->stack]);
        next_ordinal = sample->ordinal + 1;
        last_values[sample->kind] = sample->value;
        last_time = sample->time;
    }
}

static void compress(ZSTD_CCtx *zstd, ZSTD_outBuffer *output, struct bytes bytes,
                     ZSTD_EndDirective then)
{
    ZSTD_inBuffer input = {bytes.data, bytes.size, 0};
    size_t result = ZSTD_compressStream2(zstd, output, &input, then);
    if (ZSTD_isError(result))
        errx(EXIT_FAILURE, "cannot compress a block: %s", ZSTD_getErrorName(result));
}

static struct bytes compress_columns(struct packer *packer, struct packed_summary summary)
{
    uint8_t length_bytes[COLUMN_COUNT][VARINT_SIZE_MAX];
    struct writer lengths[COLUMN_COUNT];
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        lengths[i] = writer_over(length_bytes[i], VARINT_SIZE_MAX);
        writer_varint(&lengths[i], packer->columns[i].size);
        summary.unpacked_size += lengths[i].size + packer->columns[i].size;
    }
    memcpy(packer->payload, &summary, sizeof summary);

    ZSTD_outBuffer output = {packer->payload, sizeof packer->payload, sizeof summary};
    ZSTD_CCtx_setPledgedSrcSize(packer->zstd, summary.unpacked_size);
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        struct bytes column = writer_bytes(&packer->columns[i]);
        ZSTD_EndDirective then = column.size >= OWN_BLOCK_SIZE ? ZSTD_e_flush : ZSTD_e_continue;
        compress(packer->zstd, &output, writer_bytes(&lengths[i]), ZSTD_e_continue);
        compress(packer->zstd, &output, column, i == COLUMN_COUNT - 1 ? ZSTD_e_end : then);
    }
    return bytes_of(packer->payload, output.pos);
}

struct bytes packer_encode(struct packer *packer, const struct pack *pack, uint64_t now)
{
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        packer->columns[i] = writer_over(packer->column_bytes[i], BLOCK_PAYLOAD_MAX);
    writer_put(&packer->columns[COLUMN_RECORDS], pack->records.keys.items,
               pack->records.keys.count);
    write_kinds(&packer->columns[COLUMN_KINDS], pack);
    sort_stacks(packer, pack);
    gather_frames(packer);
    write_frames(packer);
    write_stacks(packer);
    write_samples(packer, pack);

    struct packed_summary summary = {now, now, 0, 0};
    if (pack->samples.count)
        summary =
            (struct packed_summary){pack->first_time, pack->last_time, pack->samples.count, 0};
    return compress_columns(packer, summary);
}
