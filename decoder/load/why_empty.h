/* Says why a profile came out with no samples, and what the input holds instead. */
#ifndef DECODER_LOAD_WHY_EMPTY_H
#define DECODER_LOAD_WHY_EMPTY_H

#include "decoder/query/query.h"
#include "decoder/samples/reader.h"

/* One or two sentences, which the profile owns. */
const char *why_empty_explain(struct profile *profile, const struct query *query,
                              const struct sample_reader *reader);

#endif
