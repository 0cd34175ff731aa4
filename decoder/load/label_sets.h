/* Enters recorded label sets in a profile. */
#ifndef DECODER_LOAD_LABEL_SETS_H
#define DECODER_LOAD_LABEL_SETS_H

#include "decoder/samples/streams.h"

/* Gives the profile's set for each value that streams.label_sets can hold. free() it. */
uint32_t *label_sets_enter(struct profile *profile, const struct streams *streams);

#endif
