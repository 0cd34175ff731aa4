/*
 * For a view of load over time, which needs exact totals and only the leading functions. In each
 * time bucket of each service, it keeps fewer and fewer stacks as the samples mount up. A stack is
 * picked at random, in proportion to its weight, and carries the samples that were passed over.
 */
#ifndef DECODER_SAMPLES_SUBSAMPLE_H
#define DECODER_SAMPLES_SUBSAMPLE_H

#include "decoder/samples/sums.h"

/* Starts as all zeros but for `sums`, whose buckets must have a fixed width. */
struct subsample {
    struct sums *sums;
    struct intern_table index;
    ARRAY(struct subsample_cell) cells;
    uint64_t samples;
    uint64_t random;

    /* This only saves look-ups. */
    struct {
        struct subsample_cell *cell;
        uint64_t bucket;
        uint32_t stream;
        uint32_t off_cpu;
    } last;
};

/* In place of sums_add(). The stream's process must be known, and no filter may tell apart two
 * samples of one cell. */
void subsample_add(struct subsample *subsample, uint32_t stream, const struct sample *sample,
                   uint32_t stack);

/* Adds the samples that no stack carries yet, and frees it. */
void subsample_finish(struct subsample *subsample);

#endif
