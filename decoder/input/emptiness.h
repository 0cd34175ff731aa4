/* Says why a profile came out with no samples, and what the input holds instead. */
#ifndef DECODER_INPUT_EMPTINESS_H
#define DECODER_INPUT_EMPTINESS_H

#include "decoder/input/intake.h"
#include "decoder/input/query.h"

/* One or two sentences, which the profile owns. */
const char *emptiness_explain(struct profile *profile, const struct query *query,
                              const struct intake *intake);

#endif
