/* Encodes one binary's names as records, each of which stands alone. recorded.h reads them. */
#ifndef DECODER_NAMING_NAMES_ENCODER_H
#define DECODER_NAMING_NAMES_ENCODER_H

#include "decoder/samples/streams.h"
#include "decoder/symbols/symbols.h"
#include "format/pack.h"

typedef ARRAY(uint8_t) byte_list;

/* Starts as all zeros but for the first two fields. */
struct names_encoder {
    const struct binary_definition *binary;
    struct pack *pack; /* receives the records */

    struct intern_table strings;
    struct intern_table function_index;
    byte_list symbols;
    byte_list functions;
    byte_list addresses;
    byte_list chains;
    uint64_t last_address;
};

/* Ascending addresses take least room. It adds at most one record to the pack. */
void names_encoder_add(struct names_encoder *encoder, uint64_t address,
                       const struct symbol_chain *chain);

/* Adds what is left as a last record, and leaves the encoder empty. */
void names_encoder_flush(struct names_encoder *encoder);

#endif
