/* speedscope's JSON: one sampled profile for each thread, the busiest first, in order of time. */
#ifndef DECODER_EXPORT_SPEEDSCOPE_H
#define DECODER_EXPORT_SPEEDSCOPE_H

#include "decoder/model/profile.h"

#include <stdio.h>

/* The query's bucket_limit: how finely speedscope's "Time Order" view tells moments apart. */
#define SPEEDSCOPE_BUCKETS 2000

void speedscope_write(FILE *stream, const struct profile *profile);

#endif
