/* Writes the names that some samples need, so that their file can be read without its binaries. */
#ifndef DECODER_NAMING_EMBED_H
#define DECODER_NAMING_EMBED_H

#include "decoder/naming/binaries.h"

/* A zeroed one is empty. */
struct needed_names {
    struct intern_table frames; /* each with its stream */
    struct needed_frame *recent;
};

/* `stream` is an index into the streams. */
void needed_names_add(struct needed_names *needed, uint32_t stream, const struct sample *sample);

/* Gets one whole block, header included. False if it could not be written. */
typedef bool block_appender(void *context, struct bytes block);

/*
 * Looks the names up in the input's own records and in the binaries, and frees `needed`. False if
 * `append` failed.
 */
bool needed_names_write(struct needed_names *needed, const struct streams *streams,
                        struct binaries *binaries, block_appender *append, void *context);

#endif
