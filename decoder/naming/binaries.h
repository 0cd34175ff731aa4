/* Opens recorded binaries, and can keep a few open for a reader that comes back to them. */
#ifndef DECODER_NAMING_BINARIES_H
#define DECODER_NAMING_BINARIES_H

#include "decoder/samples/streams.h"
#include "decoder/symbols/symbols.h"

/* Starts as all zeros but for the first two fields. */
struct binaries {
    struct symbol_search search;
    size_t keep; /* how many may stay open */
    struct intern_table index;
    ARRAY(struct binary *) open;
    struct binary *passing; /* the last one opened, if it is not kept */
};

/* Valid until the next call. */
struct binary *binaries_open(struct binaries *binaries, const struct binary_definition *definition);

/* It can be used again afterwards. */
void binaries_close(struct binaries *binaries);

#endif
