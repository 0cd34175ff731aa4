/*
 * Loads `live` and `peak`, whose samples do not add up over time. It replays each process's heap
 * from the start of the input, and passes on its levels at the moment that the query asks for.
 * With query.bucket_width, `live` is passed on for the end of each bucket.
 */
#ifndef DECODER_LOAD_LEVELS_H
#define DECODER_LOAD_LEVELS_H

#include "decoder/query/query.h"
#include "decoder/samples/heap.h"
#include "decoder/samples/heap_curve.h"
#include "decoder/samples/streams.h"

struct process_heap {
    struct heap heap;
    struct heap_curve curve;
    uint64_t first_time;
    uint64_t last_seen;
    uint64_t end_time;               /* 0 unless the input tells of one */
    uint64_t next_bucket;            /* the start of the first that has not been passed on */
    uint32_t stream_plus_one;        /* in the current reading */
    struct intern_table definitions; /* its records, if there will be another reading */
};

/* What outlasts one reading of an input that is being followed. Starts as all zeros. */
struct heaps {
    struct intern_table ids; /* of streams */
    ARRAY(struct process_heap) items;
};

struct levels {
    const struct query *query;
    struct streams *streams;
    const char *const *store; /* that the current block is in, or NULL */
    struct heaps *heaps;
    bool follows; /* the input goes on, in another reading */
    void *context;
    void (*receive)(void *context, uint32_t stream, const struct sample *sample);
};

/* The first time that need not be read, or 0 if all must be. */
uint64_t levels_read_until(const struct query *query);

/* Each takes all that there is of the processes that the query admits. */
void levels_take_sample(struct levels *levels, uint32_t stream, const struct sample *sample);
void levels_take_record(struct levels *levels, uint32_t stream, const struct record *record);

/* `last_time` is that of the input's last sample. */
struct heap_summary levels_finish(struct levels *levels, uint64_t last_time);

/* In a profile with buckets, makes all totals those of the last bucket. */
void levels_total_last_bucket(struct profile *profile);

void heaps_free(struct heaps *heaps);

#endif
