/*
 * Rewrites the samples of live memory so that a slice of them stands alone: each heap opens with a
 * snapshot of what was live at the slice's start, and every level has its stack, for a filter to
 * see.
 */
#ifndef DECODER_EXPORT_SLICE_HEAPS_H
#define DECODER_EXPORT_SLICE_HEAPS_H

#include "decoder/samples/heap.h"
#include "decoder/samples/reader.h"

struct sliced_heap {
    struct heap heap;
    bool is_open;
};

/* Starts as all zeros but for the first group of fields. */
struct slice_heaps {
    uint64_t since;
    sample_receiver *receive;
    void *context;

    ARRAY(struct sliced_heap) streams;
};

/* Takes every sample from the start of the input to the end of the slice. */
void slice_heaps_take(struct slice_heaps *heaps, uint32_t stream, const struct sample *sample);

/* Opens the heap of a stream, if no sample within the slice has. */
void slice_heaps_open(struct slice_heaps *heaps, uint32_t stream);

void slice_heaps_free(struct slice_heaps *heaps);

#endif
