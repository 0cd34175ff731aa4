#include "format/pack.h"

#include "format/block.h"
#include "format/packed_columns.h"

#include <stdlib.h>

/* The most bytes that each thing can add to the columns. No number in a table needs over three. */
#define NUMBER_WEIGHT 3
#define KIND_WEIGHT   (5 * VARINT_SIZE_MAX)
#define STACK_WEIGHT  (2 * NUMBER_WEIGHT)
#define FRAME_WEIGHT  (VARINT_SIZE_MAX + NUMBER_WEIGHT)
#define SAMPLE_WEIGHT (3 * VARINT_SIZE_MAX + 2 * NUMBER_WEIGHT)

/* Leaves room for the largest record, and for what zstd adds to bytes that do not compress. */
#define FULL_WEIGHT (BLOCK_PAYLOAD_MAX - RECORD_SIZE_MAX - 8192)

_Static_assert(BLOCK_PAYLOAD_MAX / SAMPLE_WEIGHT <= PACKED_SAMPLES_MAX, "readers accept any pack");
/* NOLINTNEXTLINE(misc-redundant-expression): the two limits happen to be equal */
_Static_assert(BLOCK_PAYLOAD_MAX <= PACKED_FRAMES_MAX, "readers accept any pack");

bool pack_full(const struct pack *pack)
{
    return pack->weight >= FULL_WEIGHT;
}

/* Gives the key's number, and charges the pack if the key is new. */
static uint32_t add_once(struct pack *pack, struct intern_table *table, struct bytes key,
                         size_t weight)
{
    uint32_t count = intern_count(table);
    uint32_t number = intern(table, key.data, key.size);
    if (number == count)
        pack->weight += weight;
    return number;
}

void pack_add_record(struct pack *pack, struct bytes record)
{
    add_once(pack, &pack->records, record, record.size);
}

static uint32_t add_kind(struct pack *pack, const struct sample_kind *kind)
{
    if (pack->samples.count) {
        uint32_t last = pack->samples.items[pack->samples.count - 1].kind;
        if (!memcmp(pack->kinds.keys.items + last * sizeof *kind, kind, sizeof *kind))
            return last;
    }
    return add_once(pack, &pack->kinds, bytes_of(kind, sizeof *kind), KIND_WEIGHT);
}

static uint32_t add_stack(struct pack *pack, const struct sample *sample, uint32_t shared)
{
    uint32_t count = pack->stacks.count, caller = 0;
    if (shared) {
        caller = pack->samples.items[pack->samples.count - 1].stack;
        for (uint32_t depth = pack->last_depth; depth > shared; depth--)
            caller = pack->stacks.nodes[caller].parent;
    }
    pack->last_depth = sample->depth;
    uint32_t leaf = stack_tree_add(&pack->stacks, caller, sample->frames, sample->depth - shared);
    pack->weight += (pack->stacks.count - count) * FRAME_WEIGHT;
    /* The depth takes no bytes, but a reader limits it in total: see PACKED_FRAMES_MAX. */
    if (!pack->stacks.nodes[leaf].ends_stack)
        pack->weight += STACK_WEIGHT + sample->depth;
    pack->stacks.nodes[leaf].ends_stack = true;
    return leaf;
}

static void add_counts(struct pack *pack, const struct sample *sample)
{
    uint8_t buffer[3 * VARINT_SIZE_MAX];
    struct writer writer = writer_over(buffer, sizeof buffer);
    writer_varint(&writer, sample->count);
    writer_varint(&writer, sample->summed);
    writer_varint(&writer, sample->detail);
    memcpy(ARRAY_EXTEND(&pack->counts, writer.size), buffer, writer.size);
    pack->weight += writer.size;
}

void pack_add_next_sample(struct pack *pack, uint16_t ring, const struct sample *sample,
                          uint32_t shared)
{
    if (!pack->samples.count || sample->time < pack->first_time)
        pack->first_time = sample->time;
    if (!pack->samples.count || sample->time > pack->last_time)
        pack->last_time = sample->time;

    struct sample_kind kind = {ring, sample->thread, sample->labels, sample->metric, sample->flags};
    struct pack_sample added = {sample->ordinal, sample->value, sample->time, add_kind(pack, &kind),
                                add_stack(pack, sample, shared)};
    if (pack->samples.count < pack->samples.capacity)
        pack->samples.items[pack->samples.count++] = added;
    else
        ARRAY_PUSH(&pack->samples, added);
    pack->weight += SAMPLE_WEIGHT;
    if (sample->flags & SAMPLE_COUNTED)
        add_counts(pack, sample);
}

void pack_free(struct pack *pack)
{
    intern_free(&pack->records);
    intern_free(&pack->kinds);
    stack_tree_free(&pack->stacks);
    free(pack->samples.items);
    free(pack->counts.items);
    *pack = (struct pack){0};
}
