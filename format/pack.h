/* Gathers the records and samples of one packed block, each distinct thing once. */
#ifndef FORMAT_PACK_H
#define FORMAT_PACK_H

#include "common/intern.h"
#include "format/record_decode.h"
#include "format/stack_tree.h"

/* The fields that many samples have in common. */
struct sample_kind {
    uint64_t ring;
    uint64_t thread;
    uint64_t labels;
    uint64_t metric;
    uint64_t flags;
};

struct pack_sample {
    uint64_t ordinal;
    uint64_t value;
    uint64_t time;
    uint32_t kind;
    uint32_t stack; /* a node of the tree */
};

/* A zeroed pack is empty. */
struct pack {
    struct intern_table records;
    struct intern_table kinds;
    struct stack_tree stacks;
    ARRAY(struct pack_sample) samples;
    ARRAY(uint8_t) counts; /* COLUMN_COUNTS */
    uint64_t first_time;   /* of the samples */
    uint64_t last_time;
    uint32_t last_depth;
    size_t weight; /* an upper bound on the bytes of its encoded columns */
};

/* A pack that is not full has room for any one record or sample, and still fits a block. */
bool pack_full(const struct pack *pack);

/* Any record but a sample. */
void pack_add_record(struct pack *pack, struct bytes record);

/* Adds a record of at most 1 KiB, given its record_put_ function and its fields. */
#define PACK_PUT(pack, put, fields)                                                                \
    do {                                                                                           \
        uint8_t buffer_[1024];                                                                     \
        struct writer writer_ = writer_over(buffer_, sizeof buffer_);                              \
        if (put(&writer_, fields))                                                                 \
            pack_add_record(pack, writer_bytes(&writer_));                                         \
    } while (0)

/* Its records, end to end in the order that they were first added. */
static inline struct bytes pack_records(const struct pack *pack)
{
    return bytes_of(pack->records.keys.items, pack->records.keys.count);
}

/* `shared` frames at its root end are known to be those of the last sample that was added. */
void pack_add_next_sample(struct pack *pack, uint16_t ring, const struct sample *sample,
                          uint32_t shared);

static inline void pack_add_sample(struct pack *pack, uint16_t ring, const struct sample *sample)
{
    pack_add_next_sample(pack, ring, sample, 0);
}

static inline const struct sample_kind *pack_kind_of(const struct pack *pack,
                                                     const struct pack_sample *sample)
{
    return (const struct sample_kind *)pack->kinds.keys.items + sample->kind;
}

/* Leaves the pack empty. */
void pack_free(struct pack *pack);

#endif
