/* Finds when an input begins and ends, reading as little of it as possible. */
#ifndef DECODER_INPUT_SPAN_H
#define DECODER_INPUT_SPAN_H

#include "decoder/model/profile.h"

/*
 * From the start of its first recording, or else its first sample, to its last sample. All zeros
 * if it holds nothing. False, after a message, if an input cannot be read.
 */
bool span_of_inputs(int count, char *const *paths, struct time_span *span);

#endif
