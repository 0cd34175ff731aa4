/* What is missing from a profile, by cause. */
#ifndef DECODER_MODEL_LOSSES_H
#define DECODER_MODEL_LOSSES_H

#include "format/record.h"

struct losses {
    /* In the input */
    uint64_t torn_tails;       /* files that end in the middle of a block */
    uint64_t corrupt_blocks;   /* blocks, or stretches of bytes, that fail their checks */
    uint64_t newer_blocks;     /* whole, but of a version or type that this release cannot read */
    uint64_t damaged_bytes;    /* in the torn and the corrupt */
    uint64_t unreadable_files; /* segments of a store */
    uint64_t missing_blocks;   /* gaps in the sequence of a stream's blocks */
    uint64_t missing_samples;  /* gaps in the sequence of a ring's samples */

    /* At the source: each enum counter, summed over processes */
    uint64_t counters[COUNTER_COUNT];

    /* No loss: samples that the input held twice, and that count once */
    uint64_t duplicate_samples;
};

void losses_add(struct losses *sum, const struct losses *added);

static inline uint64_t losses_dropped_samples(const struct losses *losses)
{
    return losses->counters[COUNTER_DROPPED_RING_FULL] + losses->counters[COUNTER_DROPPED_NO_RING];
}

static inline uint64_t losses_lost_samples(const struct losses *losses)
{
    return losses->missing_samples + losses_dropped_samples(losses);
}

static inline uint64_t losses_damaged_blocks(const struct losses *losses)
{
    return losses->torn_tails + losses->corrupt_blocks;
}

#endif
