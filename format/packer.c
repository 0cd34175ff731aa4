#include "format/packer.h"

#include "format/block.h"
#include "format/packed_columns.h"

#include <err.h>
#include <stdlib.h>
#include <zstd.h>

/*
 * The columns hold small numbers in no order. zstd gains much there by entropy coding, and nothing
 * by looking for short matches.
 */
#define COMPRESSION_LEVEL 1
#define SHORTEST_MATCH    7
#define MATCH_TABLE_BITS  10
/* A column this long is worth a zstd block of its own, which has its own entropy tables. */
#define OWN_BLOCK_SIZE 128

/* What is worked out about each node of the pack's tree. */
struct node {
    uint32_t frame_number;
    uint32_t stack_number;
    uint32_t first_child; /* children are linked in the order of their frames */
    uint32_t next_sibling;
};

struct packer {
    ZSTD_CCtx *zstd;
    struct writer columns[COLUMN_COUNT];
    ARRAY(struct node) nodes;
    ARRAY(uint32_t) order; /* two lists of nodes, for sorting */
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
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_minMatch, SHORTEST_MATCH);
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_hashLog, MATCH_TABLE_BITS);
    return packer;
}

void packer_set_level(struct packer *packer, int level)
{
    ZSTD_CCtx_reset(packer->zstd, ZSTD_reset_parameters);
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, level);
}

void packer_free(struct packer *packer)
{
    ZSTD_freeCCtx(packer->zstd);
    free(packer->nodes.items);
    free(packer->order.items);
    free(packer->last_callees.items);
    free(packer->last_values.items);
    free(packer);
}

/* All nodes but the root. A radix sort, on just the bytes in which frames differ. */
static const uint32_t *sort_by_frame(struct packer *packer, const struct stack_tree *tree)
{
    size_t count = tree->count - 1;
    uint32_t *from = ARRAY_ZEROED(&packer->order, 2 * count), *to = from + count;
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++) {
        from[i] = i + 1;
        differing |= tree->nodes[i + 1].frame ^ tree->nodes[1].frame;
    }
    const struct stack_node *nodes = tree->nodes;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (!(uint8_t)(differing >> shift))
            continue;
        uint32_t ends[256] = {0};
        for (size_t i = 1; i <= count; i++)
            ends[(uint8_t)(nodes[i].frame >> shift)]++;
        for (size_t digit = 1; digit < COUNT_OF(ends); digit++)
            ends[digit] += ends[digit - 1];
        for (size_t i = count; i--;)
            to[--ends[(uint8_t)(nodes[from[i]].frame >> shift)]] = from[i];
        uint32_t *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

/* Also numbers each node's frame, and links the nodes. Gives the number of distinct frames. */
static uint32_t write_frames(struct packer *packer, const struct stack_tree *tree)
{
    struct node *nodes = ARRAY_ZEROED(&packer->nodes, tree->count);
    const uint32_t *order = sort_by_frame(packer, tree);
    uint32_t count = 0;
    uint64_t last = 0;
    for (size_t i = 0; i < tree->count - 1; i++) {
        uint64_t frame = tree->nodes[order[i]].frame;
        if (!count || frame != last) {
            writer_varint(&packer->columns[COLUMN_FRAMES], frame - last);
            last = frame;
            count++;
        }
        nodes[order[i]].frame_number = count - 1;
    }
    for (size_t i = tree->count - 1; i--;) {
        struct node *parent = &nodes[tree->nodes[order[i]].parent];
        nodes[order[i]].next_sibling = parent->first_child;
        parent->first_child = order[i];
    }
    return count;
}

/*
 * Depth first, so that each node is written once. A call site mostly calls what it called before,
 * and a function's frames have close numbers.
 */
static void write_stacks(struct packer *packer, const struct stack_tree *tree, uint32_t frame_count)
{
    struct node *nodes = packer->nodes.items;
    uint64_t *last_callees = ARRAY_ZEROED(&packer->last_callees, frame_count + 1);
    nodes[0].frame_number = frame_count;
    uint32_t stacks = 0, dropped = 0, added = 0;
    for (uint32_t node = 0;; added++) {
        if (tree->nodes[node].ends_stack) {
            writer_varint(&packer->columns[COLUMN_SHAPES], dropped);
            writer_varint(&packer->columns[COLUMN_SHAPES], added);
            nodes[node].stack_number = stacks++;
            dropped = added = 0;
        }
        uint32_t next = nodes[node].first_child;
        for (; !next && node; node = tree->nodes[node].parent, dropped++)
            next = nodes[node].next_sibling;
        if (!next)
            return;
        uint64_t *last = &last_callees[nodes[node].frame_number];
        writer_varint(&packer->columns[COLUMN_CALLEES], zigzag(nodes[next].frame_number - *last));
        *last = nodes[next].frame_number;
        node = next;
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
        writer_varint(&columns[COLUMN_STACK], packer->nodes.items[sample->stack].stack_number);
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
    if (pack->stacks.count)
        write_stacks(packer, &pack->stacks, write_frames(packer, &pack->stacks));
    write_samples(packer, pack);
    writer_put(&packer->columns[COLUMN_COUNTS], pack->counts.items, pack->counts.count);

    struct packed_summary summary = {now, now, 0, 0};
    if (pack->samples.count)
        summary =
            (struct packed_summary){pack->first_time, pack->last_time, pack->samples.count, 0};
    return compress_columns(packer, summary);
}
