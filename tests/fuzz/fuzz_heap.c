/*
 * Replays any history of a heap, with gaps, repeats and broken snapshots, and checks that its
 * totals stay the sums of its sites. The input is samples of four bytes: flags, a step of the
 * ordinal, the site, and the level.
 */
#include "decoder/samples/heap.h"
#include "format/heap.h"
#include "tests/fuzz/target.h"

#define LOOKS_AHEAD 0xff

static struct sample take_sample(struct cursor *input, uint8_t choice, uint64_t *ordinal)
{
    static const uint64_t frames[] = {1, 2, 3};
    *ordinal += 1 + (int8_t)cursor_fixed(input, 1);
    uint64_t site = cursor_fixed(input, 1), bytes = cursor_fixed(input, 1);
    return (struct sample){.ordinal = *ordinal,
                           .metric = choice & 0x08 ? METRIC_ALLOC : METRIC_LIVE,
                           .flags = SAMPLE_COUNTED | (choice & 7) * SAMPLE_UNCHANGED,
                           .value = bytes,
                           .depth = choice >> 4 & 3,
                           .frames = frames,
                           .detail = site % 16 + site / 16 * SITE_NUMBERS};
}

static uint64_t sum_of(const struct heap *heap, const level_list *levels)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < levels->count; i++) {
        struct sample sample = heap_sample(heap, &levels->items[i]);
        assert(sample.depth <= 3 && (!sample.depth || sample.frames[0] == 1));
        sum += sample.value;
    }
    return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct heap heap = {0};
    uint64_t ordinal = UINT64_MAX, highest = 0;
    bool looks_ahead = false;
    for (struct cursor input = cursor_over(bytes_of(data, size)); input.left;) {
        uint8_t choice = cursor_fixed(&input, 1);
        struct sample sample = take_sample(&input, choice, &ordinal);
        looks_ahead |= choice == LOOKS_AHEAD;
        bool was_whole = heap.is_whole;
        uint64_t before = heap.bytes;
        (looks_ahead ? heap_look_ahead : heap_take)(&heap, &sample);
        /* What comes later never changes a heap that was known in full. */
        assert(!looks_ahead || !was_whole || heap.bytes == before);
        heap_note_peak(&heap);
        highest = heap.bytes > highest ? heap.bytes : highest;
        assert(sum_of(&heap, &heap.levels) == heap.bytes);
        assert(sum_of(&heap, &heap.peak) == highest && heap.peak_bytes == highest);
    }
    heap_free(&heap);
    return 0;
}
