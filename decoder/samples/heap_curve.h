/* A heap's size over time, in bounded memory, and the sum of several. */
#ifndef DECODER_SAMPLES_HEAP_CURVE_H
#define DECODER_SAMPLES_HEAP_CURVE_H

#include "decoder/model/profile.h"

struct curve_step {
    struct heap_point highest; /* its time is the step's start */
    struct heap_point last;
};

/* Starts as all zeros. free() the items of `steps`. */
struct heap_curve {
    ARRAY(struct curve_step) steps;
    uint64_t width; /* a step covers up to so many microseconds */
};

/* Times must not go back. */
void heap_curve_add(struct heap_curve *curve, struct heap_point point);

/* Adds its highest in each of these even steps. It counts for nothing from `end` on. */
void heap_curve_sum(const struct heap_curve *curve, uint64_t end, struct heap_point *points,
                    size_t count, uint64_t width);

#endif
