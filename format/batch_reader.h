/* Reads the records of a raw or loose block, and gives those that are differences in full. */
#ifndef FORMAT_BATCH_READER_H
#define FORMAT_BATCH_READER_H

#include "format/delta.h"
#include "format/record_decode.h"

struct batch_reader {
    struct cursor records; /* `failed` is set at a malformed one */
    struct sample sample;
    uint32_t shared_frames; /* at its root end, that are known to be the sample's before it */
    struct last_sample last_sample;
    struct last_code last_code;
    uint64_t frames[STACK_DEPTH_MAX];
};

void batch_reader_start(struct batch_reader *reader, struct bytes records);

/*
 * False at the end. For a RECORD_SAMPLE, use the reader's `sample` and not the record's bytes. Both
 * last until the next call.
 */
bool batch_reader_next(struct batch_reader *reader, struct record *record);

#endif
