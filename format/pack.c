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

void pack_add_sample(struct pack *pack, uint16_t ring, const struct sample *sample)
{
    if (!pack->samples.count || sample->time < pack->first_time)
        pack->first_time = sample->time;
    if (!pack->samples.count || sample->time > pack->last_time)
        pack->last_time = sample->time;

    struct sample_kind kind = {ring, sample->thread, sample->labels, sample->metric, sample->flags};
    struct bytes frames = bytes_of(sample->frames, sample->depth * sizeof *sample->frames);
    *ARRAY_EXTEND(&pack->samples, 1) = (struct pack_sample){
        .ordinal = sample->ordinal,
        .value = sample->value,
        .time = sample->time,
        .kind = add_once(pack, &pack->kinds, bytes_of(&kind, sizeof kind), KIND_WEIGHT),
        .stack = add_once(pack, &pack->stacks, frames, STACK_WEIGHT + sample->depth * FRAME_WEIGHT),
    };
    pack->weight += SAMPLE_WEIGHT;
}

void pack_free(struct pack *pack)
{
    intern_free(&pack->records);
    intern_free(&pack->kinds);
    intern_free(&pack->stacks);
    free(pack->samples.items);
    *pack = (struct pack){0};
}
