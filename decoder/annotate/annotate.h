/* Prints one function's summary, its listing, and why any part of the listing is missing. */
#ifndef DECODER_ANNOTATE_ANNOTATE_H
#define DECODER_ANNOTATE_ANNOTATE_H

#include "decoder/annotate/sources.h"
#include "decoder/views/match.h"

struct annotate_options {
    struct query query;
    struct source_search sources;
    const char *module;
    uint32_t context;
    bool instructions;
};

/* Each build of the function is listed by itself. */
void annotate(const struct profile *profile, const match_list *matches,
              const struct annotate_options *options);

#endif
