/* Reads a packed block: the records and samples of one stream, with stacks interned, under zstd. */
#ifndef FORMAT_PACKED_H
#define FORMAT_PACKED_H

#include "format/record_decode.h"

/* Opens the payload, uncompressed, so that a reader can skip a block by its times. */
struct packed_summary {
    uint64_t first_time;
    uint64_t last_time;
    uint32_t samples;
    uint32_t unpacked_size;
};

struct packed_visitor {
    void *context;
    /* Every record but the samples, and before any of those. */
    void (*record)(void *context, const struct record *record);
    /* `stack` is a small number. Within the block, equal numbers mean equal frames. */
    void (*sample)(void *context, uint16_t ring, const struct sample *sample, uint32_t stack);
};

/* Scratch memory, kept from one block to the next. */
struct packed_reader;

struct packed_reader *packed_reader_new(void);
void packed_reader_free(struct packed_reader *reader);

bool packed_summarize(struct bytes payload, struct packed_summary *summary);

/* Visits all of the block, or nothing if it is malformed. */
bool packed_read(struct packed_reader *reader, struct bytes payload,
                 const struct packed_visitor *visitor);

#endif
