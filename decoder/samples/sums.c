#include "decoder/samples/sums.h"

#include "decoder/input/contents.h"

#include <stdlib.h>

#define RECENT_FRAME_BITS  14
#define FIRST_BUCKET_WIDTH 1000

struct recent_frame {
    uint64_t frame;
    uint32_t stream_plus_one;
    uint32_t address;
};

struct block_stack {
    bool known;
    uint32_t leaf;
    uint32_t callers;
};

/* The callers of the last stack that was looked up, with the root at the end of each array. */
struct last_callers {
    size_t count;
    uint64_t frames[STACK_DEPTH_MAX];
    uint32_t addresses[STACK_DEPTH_MAX];
};

static uint32_t look_up_address(struct sums *sums, uint32_t stream, uint64_t frame)
{
    binding target = frame_id(frame) ? streams_binding(sums->streams, stream, frame_id(frame)) : 0;
    struct code_address address = {target ? frame_offset(frame) : frame, target,
                                   target ? 0 : stream};
    return intern(&sums->addresses, &address, sizeof address);
}

/* This runs for every frame of every stack, so a direct-mapped cache stands before the tables. */
static uint32_t address_of(struct sums *sums, uint32_t stream, uint64_t frame)
{
    uint64_t mixed = (frame + ((uint64_t)stream << 20)) * UINT64_C(0x9e3779b97f4a7c15);
    struct recent_frame *recent = &sums->recent_frames[mixed >> (64 - RECENT_FRAME_BITS)];
    if (recent->frame != frame || recent->stream_plus_one != stream + 1)
        *recent = (struct recent_frame){frame, stream + 1, look_up_address(sums, stream, frame)};
    return recent->address;
}

/* A sample mostly shares its outer frames with the one before, so those are not looked up again. */
static struct block_stack look_up_stack(struct sums *sums, uint32_t stream,
                                        const struct sample *sample)
{
    struct last_callers *last = sums->last_callers;
    size_t count = sample->depth ? sample->depth - 1 : 0;
    uint64_t *frames = last->frames + STACK_DEPTH_MAX - count;
    uint32_t *addresses = last->addresses + STACK_DEPTH_MAX - count;
    size_t unknown = count;
    size_t comparable = count > last->count ? count - last->count : 0;
    while (unknown > comparable && frames[unknown - 1] == sample->frames[unknown])
        unknown--;
    for (size_t i = 0; i < unknown; i++) {
        frames[i] = sample->frames[i + 1];
        addresses[i] = address_of(sums, stream, frames[i]);
    }
    last->count = count;
    return (struct block_stack){true,
                                address_of(sums, stream, sample->depth ? sample->frames[0] : 0),
                                intern(&sums->callers, addresses, count * sizeof *addresses)};
}

static struct block_stack stack_of(struct sums *sums, uint32_t stream, const struct sample *sample,
                                   uint32_t number)
{
    if (number == STACK_UNNUMBERED)
        return look_up_stack(sums, stream, sample);
    if (number >= sums->block_stacks.count)
        ARRAY_EXTEND(&sums->block_stacks, number + 1 - sums->block_stacks.count);
    struct block_stack *stack = &sums->block_stacks.items[number];
    if (!stack->known)
        *stack = look_up_stack(sums, stream, sample);
    return *stack;
}

static uint32_t labels_of(struct sums *sums, uint32_t stream, uint64_t id)
{
    if (!id || sums->ignores_labels)
        return 0;
    uint32_t number = streams_label_set(sums->streams, stream, id);
    uint32_t defined = sums->streams->label_sets.items[number];
    return defined ? defined : LABELS_UNDEFINED | number;
}

static void add_to_key(struct sums *sums, const struct sum_key *key, const struct weight *weight)
{
    uint32_t number = intern(&sums->keys, key, sizeof *key);
    if (number == sums->weights.count)
        ARRAY_EXTEND(&sums->weights, 1);
    weight_add(&sums->weights.items[number], weight);
}

static uint64_t bucket_of(const struct sums *sums, uint64_t time)
{
    return sums->bucket_width ? time - time % sums->bucket_width : 0;
}

static void widen_buckets(struct sums *sums)
{
    uint64_t needed = (sums->span.last - sums->span.first) / sums->bucket_limit;
    if (!sums->bucket_width)
        sums->bucket_width = FIRST_BUCKET_WIDTH;
    if (sums->bucket_width > needed || sums->bucket_width > UINT64_MAX / 2)
        return;
    while (sums->bucket_width <= needed && sums->bucket_width <= UINT64_MAX / 2)
        sums->bucket_width *= 2;

    struct sums narrow = {.keys = sums->keys, .weights = sums->weights};
    sums->keys = (struct intern_table){0};
    memset(&sums->weights, 0, sizeof sums->weights);
    for (size_t i = 0; i < narrow.weights.count; i++) {
        struct sum_key key = *sums_key(&narrow, i);
        key.time = bucket_of(sums, key.time);
        add_to_key(sums, &key, &narrow.weights.items[i]);
    }
    sums_free(&narrow);
}

/* A long wait is written as one sample, but is as certain as all the ticks that it stands for. */
static double square_of(const struct sums *sums, uint32_t stream, const struct sample *sample)
{
    double value = (double)sample->value;
    uint32_t frequency = sums->streams->streams.items[stream].process.frequency;
    if (sample->flags & SAMPLE_OFF_CPU && frequency && value > 1e9 / frequency)
        return value * 1e9 / frequency;
    return value * value;
}

void sums_begin_block(struct sums *sums)
{
    if (!sums->recent_frames) {
        sums->recent_frames =
            allocated(calloc(1 << RECENT_FRAME_BITS, sizeof(struct recent_frame)));
        sums->last_callers = allocated(malloc(sizeof *sums->last_callers));
    }
    if (sums->row_limit)
        sums_keep_within_limit(sums);
    sums->last_callers->count = 0;
    sums->block_stacks.count = 0;
    sums->last.valid = false;
}

/* A sample of time stands for the time before it, back to the start of its stream at most. */
static uint64_t beginning_of(const struct sums *sums, uint32_t stream, const struct sample *sample,
                             const struct weight *weight)
{
    if (!sums->spreads_samples || !weight->samples)
        return sample->time;
    uint64_t started = sums->streams->streams.items[stream].process.start_time;
    uint64_t earliest = started > sums->since ? started : sums->since;
    if (sample->time <= earliest)
        return sample->time;
    uint64_t length = sample->value / 1000;
    return length < sample->time - earliest ? sample->time - length : earliest;
}

/* Gives each bucket its part of a sample. The last one gets the count. */
static void spread(struct sums *sums, struct sum_key key, struct weight left, struct time_span span)
{
    for (key.time = bucket_of(sums, span.last - 1); key.time > span.first;
         key.time -= sums->bucket_width) {
        double share = (double)(span.last - key.time) / (double)(span.last - span.first);
        struct weight part = {left.samples, (uint64_t)((double)left.value * share),
                              left.squares * share, left.count, left.longest};
        add_to_key(sums, &key, &part);
        left = (struct weight){0, left.value - part.value, left.squares - part.squares, 0, 0};
        span.last = key.time;
    }
    add_to_key(sums, &key, &left);
}

static inline void add_weight(struct sums *sums, uint32_t stream, const struct sample *sample,
                              uint32_t stack, bool merge, struct weight weight)
{
    if (!sums->last.valid || sums->last.thread_id != sample->thread)
        sums->last.thread = streams_thread(sums->streams, stream, sample->thread);
    if (!sums->last.valid || sums->last.labels_id != sample->labels)
        sums->last.labels = labels_of(sums, stream, sample->labels);
    sums->last.thread_id = sample->thread;
    sums->last.labels_id = sample->labels;
    sums->last.valid = true;

    if (sums->last.thread >= sums->threads.count)
        ARRAY_EXTEND(&sums->threads, sums->last.thread + 1 - sums->threads.count);
    struct thread_sum *thread = &sums->threads.items[sums->last.thread];
    merge &= !sums->streams->threads.items[sums->last.thread].serves_runtime;
    if (merge) {
        bool is_off_cpu = sample->flags & SAMPLE_OFF_CPU;
        weight_add(&thread->merged[is_off_cpu], &weight);
        if (sample->flags & TIME_PART_FLAGS)
            time_parts_add(&thread->merged_parts[is_off_cpu],
                           time_parts_of(sample->flags, weight.value));
    }
    time_span_stretch(&thread->span, sample->time);
    time_span_stretch(&sums->span, sample->time);
    uint64_t beginning = beginning_of(sums, stream, sample, &weight);
    if (beginning < sums->span.first)
        sums->span.first = beginning;
    if (sums->bucket_limit)
        widen_buckets(sums);

    struct block_stack frames = stack_of(sums, stream, sample, stack);
    struct sum_key key = {.time = bucket_of(sums, sample->time),
                          .leaf = frames.leaf,
                          .callers = frames.callers,
                          .thread = merge ? PROFILE_NONE : sums->last.thread,
                          .labels = sums->last.labels,
                          .flags = sample->flags};
    if (beginning < key.time)
        spread(sums, key, weight, (struct time_span){beginning, sample->time});
    else
        add_to_key(sums, &key, &weight);
}

struct weight sums_weight_of(const struct sums *sums, uint32_t stream, const struct sample *sample)
{
    uint64_t samples = sample->summed ?: 1;
    double squares = square_of(sums, stream, sample) / (double)samples;
    /* A large block is sure to be sampled, and adds no error. */
    if (sample->summed && sample->count >= samples)
        squares *= 1 - (double)samples / (double)sample->count;
    return (struct weight){samples, sample->value, squares, sample->count,
                           sample->metric == METRIC_LOCK ? sample->detail : 0};
}

void sums_add_weight(struct sums *sums, uint32_t stream, const struct sample *sample,
                     uint32_t stack, const struct weight *weight)
{
    add_weight(sums, stream, sample, stack, false, *weight);
}

void sums_add(struct sums *sums, uint32_t stream, const struct sample *sample, uint32_t stack,
              bool merge)
{
    add_weight(sums, stream, sample, stack, merge, sums_weight_of(sums, stream, sample));
}

void sums_add_measured(struct sums *sums, uint32_t stream, const struct sample *sample, bool merge)
{
    sums_begin_block(sums);
    add_weight(sums, stream, sample, STACK_UNNUMBERED, merge,
               (struct weight){.value = sample->value});
}

uint32_t sums_find(struct sums *sums, uint32_t stream, const struct sample *sample, uint32_t stack)
{
    struct block_stack frames = stack_of(sums, stream, sample, stack);
    struct sum_key key = {.leaf = frames.leaf,
                          .callers = frames.callers,
                          .thread = streams_thread(sums->streams, stream, sample->thread),
                          .labels = labels_of(sums, stream, sample->labels),
                          .flags = sample->flags};
    return intern_find(&sums->keys, &key, sizeof key);
}

void sums_free(struct sums *sums)
{
    intern_free(&sums->addresses);
    intern_free(&sums->callers);
    intern_free(&sums->keys);
    free(sums->weights.items);
    free(sums->threads.items);
    free(sums->last_callers);
    free(sums->recent_frames);
    free(sums->block_stacks.items);
}
