/* A function's source with the cost of each line, and under it what the line calls or inlines. */
#ifndef DECODER_ANNOTATE_SOURCE_LISTING_H
#define DECODER_ANNOTATE_SOURCE_LISTING_H

#include "decoder/annotate/listing.h"

/* Whether any of the function's samples has a line. */
bool source_listing_has_lines(const struct listing *listing);

void source_listing_print(struct listing *listing);

#endif
