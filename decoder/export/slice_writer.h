/*
 * Packs chosen samples into blocks, each with only the definitions that it uses. Streams get new
 * ids and their samples new ordinals, so that what was left out does not read as lost.
 */
#ifndef DECODER_EXPORT_SLICE_WRITER_H
#define DECODER_EXPORT_SLICE_WRITER_H

#include "decoder/samples/account.h"
#include "format/packer.h"

#include <stdio.h>

/* Starts as all zeros but for `out`. A `stream` is the reader's index of one. */
struct slice_writer {
    FILE *out;
    uint64_t samples;
    uint64_t bytes;

    struct packer *packer;
    ARRAY(struct slice_stream) streams;
    size_t pending_weight;
    struct intern_table definition_index;
    ARRAY(struct slice_definition) definitions;
    ARRAY(uint8_t) definition_bytes;
};

/* Remembers a record of a process's stream. It is written only if a sample or the stream is. */
void slice_writer_record(struct slice_writer *writer, uint32_t stream, const struct record *record);

void slice_writer_sample(struct slice_writer *writer, uint32_t stream, const struct sample *sample);

/*
 * Ends a stream with its counters and its number of missing samples. `startup` is NULL, or its
 * start-up as streams_startup() gives it. A stream that holds none of these is left out.
 */
void slice_writer_close(struct slice_writer *writer, uint32_t stream, const struct losses *losses,
                        const struct sample *startup, uint64_t time);

/* The first writes records of stream 0. The second writes a block that is already framed. */
void slice_writer_loose(struct slice_writer *writer, struct bytes records);
bool slice_writer_block(void *writer, struct bytes block);

/* Writes what is pending of every stream. `time` dates a block that has no samples. */
void slice_writer_flush(struct slice_writer *writer, uint64_t time);

void slice_writer_free(struct slice_writer *writer);

#endif
