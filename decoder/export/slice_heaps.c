#include "decoder/export/slice_heaps.h"

#include "decoder/input/contents.h"
#include "format/heap.h"

#include <stdlib.h>

static void pass_on(struct slice_heaps *heaps, uint32_t stream, struct sample sample, uint64_t time,
                    uint32_t flags)
{
    sample.time = time;
    sample.flags |= flags;
    heaps->receive(heaps->context, stream, &sample, STACK_UNNUMBERED);
}

void slice_heaps_open(struct slice_heaps *heaps, uint32_t stream)
{
    struct sliced_heap *sliced =
        stream < heaps->streams.count ? &heaps->streams.items[stream] : NULL;
    if (!sliced || sliced->is_open)
        return;
    sliced->is_open = true;
    const struct heap *heap = &sliced->heap;
    struct sample status = {
        .metric = METRIC_LIVE, .flags = SAMPLE_COUNTED, .value = heap->resident};
    if (heap->is_whole)
        pass_on(heaps, stream, status, heaps->since, SAMPLE_BEGINS_SNAPSHOT);
    for (size_t i = 0; i < heap->levels.count; i++) {
        if (heap->levels.items[i].bytes)
            pass_on(heaps, stream, heap_sample(heap, &heap->levels.items[i]), heaps->since, 0);
    }
    if (heap->is_whole)
        pass_on(heaps, stream, status, heaps->since, SAMPLE_ENDS_SNAPSHOT);
}

void slice_heaps_take(struct slice_heaps *heaps, uint32_t stream, const struct sample *sample)
{
    if (!sample_is_of_heap(sample))
        return;
    if (stream >= heaps->streams.count)
        ARRAY_EXTEND(&heaps->streams, stream + 1 - heaps->streams.count);
    struct sliced_heap *sliced = &heaps->streams.items[stream];
    if (sample->time >= heaps->since)
        slice_heaps_open(heaps, stream);
    heap_take(&sliced->heap, sample);
    if (!sliced->is_open || sample->metric != METRIC_LIVE)
        return;
    const struct level *level = heap_level(&sliced->heap, sample);
    if (!sample->detail)
        pass_on(heaps, stream, *sample, sample->time, 0);
    else if (level)
        pass_on(heaps, stream, heap_sample(&sliced->heap, level), sample->time,
                sample->flags & SAMPLE_UNCHANGED);
}

void slice_heaps_free(struct slice_heaps *heaps)
{
    for (size_t i = 0; i < heaps->streams.count; i++)
        heap_free(&heaps->streams.items[i].heap);
    free(heaps->streams.items);
    *heaps = (struct slice_heaps){0};
}
