#include "decoder/samples/heap.h"

#include "format/heap.h"

#include <stdlib.h>
#include <sys/param.h>

/* A stack's key has these words, and then the frames. */
enum {
    KEY_THREAD,
    KEY_LABELS,
    KEY_WALK,
    KEY_FRAMES
};

static uint32_t stack_of(struct heap *heap, const struct sample *sample)
{
    uint64_t key[KEY_FRAMES + STACK_DEPTH_MAX];
    key[KEY_THREAD] = sample->thread;
    key[KEY_LABELS] = sample->labels;
    key[KEY_WALK] = sample->flags & SAMPLE_WALK_MASK;
    memcpy(key + KEY_FRAMES, sample->frames, sample->depth * sizeof *key);
    return intern(&heap->stacks, key, (KEY_FRAMES + sample->depth) * sizeof *key) + 1;
}

static struct level *level_for(struct heap *heap, const struct sample *sample)
{
    uint32_t number = sample->detail % SITE_NUMBERS;
    uint32_t index = intern(&heap->numbers, &number, sizeof number);
    if (index == heap->levels.count)
        ARRAY_EXTEND(&heap->levels, 1);
    return &heap->levels.items[index];
}

const struct level *heap_level(const struct heap *heap, const struct sample *sample)
{
    uint32_t number = sample->detail % SITE_NUMBERS;
    uint32_t index = intern_find(&heap->numbers, &number, sizeof number);
    return index == INTERN_ABSENT ? NULL : &heap->levels.items[index];
}

static void set_level(struct heap *heap, struct level *level, const struct sample *sample)
{
    if (level->site != sample->detail)
        level->stack = 0;
    heap->bytes += sample->value - level->bytes;
    level->site = sample->detail;
    level->bytes = sample->value;
    level->objects = sample->count;
    level->samples = sample->summed;
    if (!level->is_listed)
        ARRAY_PUSH(&heap->changed, level - heap->levels.items);
    level->is_listed = true;
}

static void learn_stack(struct heap *heap, struct level *level, const struct sample *sample)
{
    if (!sample->depth || level->stack || level->site != sample->detail)
        return;
    level->stack = stack_of(heap, sample);
    size_t index = level - heap->levels.items;
    if (index < heap->peak.count && heap->peak.items[index].site == level->site)
        heap->peak.items[index].stack = level->stack;
}

/* True if samples are missing before this one. */
static bool follows_gap(struct heap *heap, const struct sample *sample)
{
    bool has_gap = sample->ordinal > heap->next_ordinal;
    heap->next_ordinal = MAX(heap->next_ordinal, sample->ordinal + 1);
    if (has_gap)
        heap->open_ordinal = 0;
    return has_gap;
}

static void follow_snapshot(struct heap *heap, const struct sample *sample)
{
    if (sample->flags & SAMPLE_BEGINS_SNAPSHOT)
        heap->open_ordinal = sample->ordinal + 1;
    if (!(sample->flags & SAMPLE_ENDS_SNAPSHOT) || !heap->open_ordinal)
        return;
    for (size_t i = 0; i < heap->levels.count; i++) {
        struct level *level = &heap->levels.items[i];
        if (level->bytes && level->ordinal < heap->open_ordinal)
            set_level(heap, level, &(struct sample){.detail = level->site});
    }
    heap->snapshot_ordinal = heap->open_ordinal;
    heap->open_ordinal = 0;
    heap->is_whole = true;
    heap->peak_is_whole |= heap->bytes == heap->peak_bytes;
}

void heap_take(struct heap *heap, const struct sample *sample)
{
    heap->is_whole &= !follows_gap(heap, sample);
    heap->time = MAX(heap->time, sample->time);
    /* After a restart of profd, a client may fill a gap with samples that are out of date. */
    if (sample->metric != METRIC_LIVE || sample->ordinal < heap->snapshot_ordinal)
        return;
    if (!sample->detail) {
        heap->resident = sample->value;
        follow_snapshot(heap, sample);
        return;
    }
    struct level *level = level_for(heap, sample);
    if (sample->ordinal >= level->ordinal) {
        set_level(heap, level, sample);
        level->ordinal = sample->ordinal;
    }
    learn_stack(heap, level, sample);
}

/*
 * A site's first sample after the moment gives its level then, if it is marked as unchanged. If the
 * site is new to us and yet has no stack, it is older than the moment, and its level is near.
 */
void heap_look_ahead(struct heap *heap, const struct sample *sample)
{
    /* A gap across the moment may lie on either side of it. */
    bool has_gap = follows_gap(heap, sample);
    heap->is_blind |= has_gap && heap->sees_ahead;
    heap->is_whole &= !has_gap || heap->sees_ahead;
    heap->sees_ahead = true;
    if (heap->is_whole || heap->is_blind || sample->metric != METRIC_LIVE)
        return;
    if (!sample->detail) {
        follow_snapshot(heap, sample);
        return;
    }
    struct level *level = level_for(heap, sample);
    bool is_other = level->site != sample->detail;
    if (!level->is_settled && (sample->flags & SAMPLE_UNCHANGED || (is_other && !sample->depth)))
        set_level(heap, level, sample);
    else if (!level->is_settled && is_other)
        set_level(heap, level, &(struct sample){.detail = sample->detail});
    level->is_settled = true;
    level->ordinal = UINT64_MAX;
    learn_stack(heap, level, sample);
}

void heap_note_peak(struct heap *heap)
{
    heap->peak_resident = MAX(heap->peak_resident, heap->resident);
    if (heap->bytes <= heap->peak_bytes)
        return;
    if (heap->peak.count < heap->levels.count)
        ARRAY_EXTEND(&heap->peak, heap->levels.count - heap->peak.count);
    for (size_t i = 0; i < heap->changed.count; i++) {
        uint32_t index = heap->changed.items[i];
        heap->levels.items[index].is_listed = false;
        heap->peak.items[index] = heap->levels.items[index];
    }
    heap->changed.count = 0;
    heap->peak_bytes = heap->bytes;
    heap->peak_time = heap->time;
    heap->peak_is_whole = heap->is_whole;
}

struct sample heap_sample(const struct heap *heap, const struct level *level)
{
    struct sample sample = {.metric = METRIC_LIVE,
                            .flags = SAMPLE_COUNTED | WALK_UNREADABLE,
                            .value = level->bytes,
                            .count = level->objects,
                            .summed = level->samples,
                            .detail = level->site};
    if (level->stack) {
        struct bytes stored = intern_key(&heap->stacks, level->stack - 1);
        const uint64_t *key = (const void *)stored.data;
        sample.thread = key[KEY_THREAD];
        sample.labels = key[KEY_LABELS];
        sample.flags = SAMPLE_COUNTED | key[KEY_WALK];
        sample.depth = stored.size / sizeof *key - KEY_FRAMES;
        sample.frames = key + KEY_FRAMES;
    }
    return sample;
}

void heap_free(struct heap *heap)
{
    intern_free(&heap->numbers);
    intern_free(&heap->stacks);
    free(heap->levels.items);
    free(heap->peak.items);
    free(heap->changed.items);
    *heap = (struct heap){0};
}
