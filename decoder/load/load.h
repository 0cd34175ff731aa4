/* Loads the profile that a command asks for. */
#ifndef DECODER_LOAD_LOAD_H
#define DECODER_LOAD_LOAD_H

#include "decoder/query/query.h"

/*
 * Reads and merges the inputs, or DEFAULT_INPUT if there are none, and says on standard error what
 * was lost. A profile with no samples is no failure, and the message says why it may have none.
 * NULL, after a message, if an input is unusable or the metric was never recorded.
 */
struct profile *query_load(const struct query *query, int input_count, char *const *inputs);

/* Turns times such as "+3s" into moments. query_load() does so by itself, for each call anew. */
bool query_resolve_times(struct query *query, int input_count, char *const *inputs);

#endif
