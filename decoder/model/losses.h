/* What is missing from a profile, by cause. */
#ifndef DECODER_MODEL_LOSSES_H
#define DECODER_MODEL_LOSSES_H

#include "format/record.h"

/* The processes that met one kind of obstacle. */
struct obstacle_count {
    uint32_t processes;
    uint32_t error;      /* of the first: an errno value, or 0 */
    const char *program; /* the first one's name */
};

struct losses {
    /* In the input */
    uint64_t torn_tails;       /* files that end in the middle of a block */
    uint64_t corrupt_blocks;   /* blocks, or stretches of bytes, that fail their checks */
    uint64_t newer_blocks;     /* whole, but of a version or type that this release cannot read */
    uint64_t damaged_bytes;    /* in the torn and the corrupt */
    uint64_t unreadable_files; /* segments of a store */
    uint64_t missing_blocks;   /* gaps in the sequence of a stream's blocks */
    uint64_t missing_samples;  /* gaps in the sequence of a ring's samples */
    uint64_t unfinished_runs;  /* of prof record: the input has their start and not their end */

    /* At the source: each enum counter, summed over processes */
    uint64_t counters[COUNTER_COUNT];
    struct obstacle_count obstacles[OBSTACLE_COUNT];

    /* CPU time, in nanoseconds. Filters on threads, labels and stacks do not change it. */
    double seen;       /* in samples, and in the processes' start-up */
    double uncharged;  /* the processes' CPU clocks minus what they charged; it can be negative */
    double missing;    /* an estimate of what the missing samples weighed */
    double unreported; /* that the kernel counted for a command, and no process reported */

    /* The parts of the above that are the outside sampler's */
    uint64_t dropped_outside;
    double uncharged_outside;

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

/* The nanoseconds of CPU time that the kernel counted and the profile does not hold. */
double losses_uncovered(const struct losses *losses);

/* All that is accounted for: seen, uncovered, or used while sampling was paused. */
double losses_cpu_time(const struct losses *losses);

/* Whether the uncovered time is too much to pass over: more than 2% of the kernel's count. */
bool losses_have_gap(const struct losses *losses);

/* Whether libprof stopped sampling any process while that ran on. */
bool losses_have_dormant_process(const struct losses *losses);

/* Whether the input holds all that was written to it, up to the end of the recording. */
bool losses_input_is_complete(const struct losses *losses);

#endif
