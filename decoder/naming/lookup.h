/* Names a binary's addresses from the input's own records, or from files where those are better. */
#ifndef DECODER_NAMING_LOOKUP_H
#define DECODER_NAMING_LOOKUP_H

#include "decoder/naming/binaries.h"

struct name_request {
    const struct streams *streams;
    const struct binary_definition *binary;
    const uint64_t *addresses; /* as the ELF file has them */
    size_t count;
    enum symbol_detail detail;
    symbol_receiver *receive; /* is called once for each address, in order */
    void *context;
};

/* Says why names were missing, if any were. Pass the result to status_free(). */
struct binary_status lookup_names(struct binaries *binaries, const struct name_request *request);

#endif
