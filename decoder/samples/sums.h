/* Adds samples up by stack, thread and labels as they stream by, before anything has a name. */
#ifndef DECODER_SAMPLES_SUMS_H
#define DECODER_SAMPLES_SUMS_H

#include "decoder/samples/streams.h"

/*
 * Where a frame points. Once its id is defined, that is the same in every process. Until then, and
 * for a bare address, `target` is 0 and `offset` is the whole frame.
 */
struct code_address {
    uint64_t offset;
    binding target;
    uint32_t stream; /* 0 if there is a target */
};

#define LABELS_UNDEFINED (UINT32_C(1) << 31)

/* Most stacks differ only in their leaf, so that is kept apart from the callers. */
struct sum_key {
    uint64_t time;
    uint32_t leaf;    /* a key of `addresses` */
    uint32_t callers; /* a key of `callers`: addresses, the leaf's caller first */
    uint32_t thread;  /* or PROFILE_NONE: see sums_add() */
    /* As in streams.label_sets; or LABELS_UNDEFINED and an index into that, to look at later. */
    uint32_t labels;
    uint64_t flags;
};

struct thread_sum {
    struct time_span span;
    struct weight merged[2]; /* its samples whose keys have no thread: on the CPU, and off it */
    struct time_parts merged_parts[2];
};

/* Starts as all zeros but for the first group of fields. */
struct sums {
    struct streams *streams;
    uint64_t bucket_width;
    uint32_t bucket_limit; /* if it is set, the width doubles as needed */
    size_t row_limit;      /* as in struct query; 0 for none */
    bool ignores_labels;
    bool spreads_samples;
    uint64_t since; /* no sample is spread to before this */

    struct intern_table addresses;
    struct intern_table callers;
    struct intern_table keys;
    ARRAY(struct weight) weights; /* for each key */
    ARRAY(struct thread_sum) threads;
    struct time_span span;
    bool thinned;

    /* These only save look-ups. */
    struct recent_frame *recent_frames;
    ARRAY(struct block_stack) block_stacks;
    struct last_callers *last_callers;
    struct {
        bool valid;
        uint64_t thread_id;
        uint64_t labels_id;
        uint32_t thread;
        uint32_t labels;
    } last;
};

/* Stack numbers and the stream hold for one block. */
void sums_begin_block(struct sums *sums);

/* A sample that every filter is sure to admit can `merge`: its key then has no thread. */
void sums_add(struct sums *sums, uint32_t stream, const struct sample *sample, uint32_t stack,
              bool merge);

/* What sums_add() takes a sample to weigh. */
struct weight sums_weight_of(const struct sums *sums, uint32_t stream, const struct sample *sample);

/* Adds a sample that stands for others too. */
void sums_add_weight(struct sums *sums, uint32_t stream, const struct sample *sample,
                     uint32_t stack, const struct weight *weight);

/* Like sums_add(), for time that was measured and not sampled, and so counts as no sample. */
void sums_add_measured(struct sums *sums, uint32_t stream, const struct sample *sample, bool merge);

/* The number of the key that a sample was added to, unmerged and with no buckets; or INTERN_ABSENT.
 */
uint32_t sums_find(struct sums *sums, uint32_t stream, const struct sample *sample, uint32_t stack);

/* Thins the rows if they are past the limit. It renumbers the keys and the callers. */
void sums_keep_within_limit(struct sums *sums);

static inline const struct sum_key *sums_key(const struct sums *sums, uint32_t number)
{
    return (const void *)intern_key(&sums->keys, number).data;
}

static inline const struct code_address *sums_address(const struct sums *sums, uint32_t number)
{
    return (const void *)intern_key(&sums->addresses, number).data;
}

/* Its "locations" are keys of `addresses`. It can be empty. */
static inline struct profile_stack sums_callers(const struct sums *sums, uint32_t number)
{
    struct bytes key = intern_key(&sums->callers, number);
    return (struct profile_stack){(const void *)key.data, key.size / sizeof(uint32_t)};
}

void sums_free(struct sums *sums);

#endif
