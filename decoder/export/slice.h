/* prof export --format prof: a profile of what the filters keep, with its names inside. */
#ifndef DECODER_EXPORT_SLICE_H
#define DECODER_EXPORT_SLICE_H

#include "decoder/query/query.h"

/* `output` is NULL for standard output. False, after a message, if it fails or nothing is kept. */
bool slice_export(const char *output, struct query *query, int input_count, char *const *inputs);

#endif
