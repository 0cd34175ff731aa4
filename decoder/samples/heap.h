/* Replays one process's samples of live memory (format/heap.h), to know its heap at any moment. */
#ifndef DECODER_SAMPLES_HEAP_H
#define DECODER_SAMPLES_HEAP_H

#include "common/intern.h"
#include "format/record.h"

/* What one site holds. */
struct level {
    uint64_t site;
    uint64_t bytes;
    uint64_t objects;
    uint64_t samples;
    uint64_t ordinal; /* of the sample that said so */
    uint32_t stack;   /* a key of heap.stacks, plus one; 0 until a sample has given it */
    bool is_listed;   /* in heap.changed */
    bool is_settled;  /* by heap_look_ahead */
};

typedef ARRAY(struct level) level_list;

/* Starts as all zeros. */
struct heap {
    struct intern_table numbers; /* of sites, which index both lists */
    struct intern_table stacks;
    level_list levels;
    uint64_t bytes;
    uint64_t resident;
    uint64_t time; /* of the last sample */
    bool is_whole; /* no sample is missing since the start of a complete snapshot */

    level_list peak; /* as heap_note_peak keeps it */
    uint64_t peak_bytes;
    uint64_t peak_resident;
    uint64_t peak_time;
    bool peak_is_whole;
    ARRAY(uint32_t) changed; /* since the peak */

    uint64_t next_ordinal;
    uint64_t snapshot_ordinal; /* of the start of the last one that was complete */
    uint64_t open_ordinal;     /* of the start of the one in progress, plus one; 0 after a gap */
    bool sees_ahead;
    bool is_blind; /* a sample after the moment is missing, so later ones tell nothing of it */
};

/* Whether this sample came through the ring that the heap is written to. */
static inline bool sample_is_of_heap(const struct sample *sample)
{
    return sample->flags & SAMPLE_COUNTED &&
           (sample->metric == METRIC_LIVE || sample->metric == METRIC_ALLOC);
}

/* Takes each such sample. Those of allocations only show that none is missing. */
void heap_take(struct heap *heap, const struct sample *sample);

/* Takes one from after the moment that is wanted. It only makes up for what is missing before. */
void heap_look_ahead(struct heap *heap, const struct sample *sample);

/* Keeps the levels if they add up to more than they have at any earlier call. */
void heap_note_peak(struct heap *heap);

/* The level as a sample with its stack, which has no frames if the input lacks it. */
struct sample heap_sample(const struct heap *heap, const struct level *level);

/* That of the site in this sample, or NULL. */
const struct level *heap_level(const struct heap *heap, const struct sample *sample);

void heap_free(struct heap *heap);

#endif
