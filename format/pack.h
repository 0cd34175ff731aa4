/* Gathers the records and samples of one packed block, each distinct thing once. */
#ifndef FORMAT_PACK_H
#define FORMAT_PACK_H

#include "common/intern.h"
#include "format/record_decode.h"
#include "format/stack_tree.h"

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
    uint64_t first_time; /* of the samples */
    uint64_t last_time;
    size_t weight; /* its columns cannot take more bytes than this */
};

/* A pack that is not full has room for any one record or sample, and still fits a block. */
bool pack_full(const struct pack *pack);

/* Any record but a sample. */
void pack_add_record(struct pack *pack, struct bytes record);

void pack_add_sample(struct pack *pack, uint16_t ring, const struct sample *sample);

/* Leaves the pack empty. */
void pack_free(struct pack *pack);

#endif
