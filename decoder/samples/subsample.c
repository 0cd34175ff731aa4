#include "decoder/samples/subsample.h"

#include "decoder/input/contents.h"

#include <stdlib.h>

#define EXACT_SAMPLES 200000 /* so many are added one by one first */
#define PICK_SHARE    0.25   /* a pick carries up to this share of what its cell has had */

/* One bucket of one service, on the CPU or off it. */
struct subsample_cell {
    uint64_t value;        /* of all its samples */
    uint64_t threshold;    /* the sample that brings `carried` to this is picked */
    struct weight carried; /* since the last pick */
    uint32_t stream;       /* of the last pick */
    struct sample picked;
    ARRAY(uint64_t) frames;
};

/* From 0 up to 1. The same input gives the same picks. */
static double draw(struct subsample *subsample)
{
    subsample->random = subsample->random * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (double)(subsample->random >> 11) * 0x1p-53;
}

static struct subsample_cell *cell_of(struct subsample *subsample, uint32_t stream,
                                      const struct sample *sample)
{
    uint64_t width = subsample->sums->bucket_width;
    uint32_t off_cpu = sample->flags & SAMPLE_OFF_CPU;
    if (subsample->last.cell && subsample->last.stream == stream &&
        subsample->last.off_cpu == off_cpu && sample->time - subsample->last.bucket < width)
        return subsample->last.cell;

    const char *service = subsample->sums->streams->streams.items[stream].process.service;
    uint64_t key[] = {sample->time - sample->time % width, (uintptr_t)service, off_cpu};
    uint32_t number = intern(&subsample->index, key, sizeof key);
    if (number == subsample->cells.count)
        ARRAY_EXTEND(&subsample->cells, 1);
    subsample->last.bucket = key[0];
    subsample->last.stream = stream;
    subsample->last.off_cpu = off_cpu;
    return subsample->last.cell = &subsample->cells.items[number];
}

void subsample_add(struct subsample *subsample, uint32_t stream, const struct sample *sample,
                   uint32_t stack)
{
    struct weight weight = sums_weight_of(subsample->sums, stream, sample);
    /* A long wait is divided among buckets, and must not take others' time along. */
    if (subsample->samples++ < EXACT_SAMPLES ||
        sample->value / 1000 > subsample->sums->bucket_width / 16) {
        sums_add_weight(subsample->sums, stream, sample, stack, &weight);
        return;
    }
    struct subsample_cell *cell = cell_of(subsample, stream, sample);
    cell->value += sample->value;
    weight_add(&cell->carried, &weight);
    if (cell->carried.value < cell->threshold)
        return;

    sums_add_weight(subsample->sums, stream, sample, stack, &cell->carried);
    subsample->sums->thinned = true;
    cell->carried = (struct weight){0};
    cell->threshold = (uint64_t)(draw(subsample) * PICK_SHARE * (double)cell->value);
    cell->stream = stream;
    cell->picked = *sample;
    cell->frames.count = 0;
    cell->picked.frames = memcpy(ARRAY_EXTEND(&cell->frames, sample->depth), sample->frames,
                                 sample->depth * sizeof *sample->frames);
}

void subsample_finish(struct subsample *subsample)
{
    for (size_t i = 0; i < subsample->cells.count; i++) {
        struct subsample_cell *cell = &subsample->cells.items[i];
        if (cell->carried.samples) {
            sums_begin_block(subsample->sums);
            sums_add_weight(subsample->sums, cell->stream, &cell->picked, STACK_UNNUMBERED,
                            &cell->carried);
        }
        free(cell->frames.items);
    }
    free(subsample->cells.items);
    intern_free(&subsample->index);
}
