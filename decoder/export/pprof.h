/* Google's pprof format (profile.proto), for prof export and prof push. */
#ifndef DECODER_EXPORT_PPROF_H
#define DECODER_EXPORT_PPROF_H

#include "decoder/export/protobuf.h"
#include "decoder/model/profile.h"

#include <stdio.h>

/* Some rows of a profile. Only the locations, functions and strings that they use are written. */
struct pprof_part {
    const struct profile_row *rows;
    size_t row_count;
    uint64_t time; /* in microseconds, like the duration */
    uint64_t duration;
    bool wall_clock;
    bool annotated;     /* label each sample with its thread and its own labels; add the notes */
    bool omits_counts;  /* a sample has one value, the metric's, and not its count too */
    size_t depth_limit; /* the leaf end of a deeper stack is kept; 0 for none */
};

/* Not yet compressed. */
protobuf pprof_encode(const struct profile *profile, const struct pprof_part *part);

/* As readers expect it: compressed with gzip. */
protobuf pprof_compress(const protobuf *encoded);

void pprof_write(FILE *stream, const struct profile *profile);

#endif
