#include "decoder/html/data.h"

#include "decoder/html/about.h"

#include <inttypes.h>
#include <stdlib.h>

/* The page has no use for lines, labels or most flags, so it merges what differs only in those. */
struct cell {
    uint32_t stack;
    uint32_t thread;
    uint32_t bucket;
    uint32_t off_cpu;
};

struct merged {
    struct intern_table functions; /* only those with samples: what filters left out stays out */
    struct intern_table stacks;    /* of those functions, root first */
    struct intern_table cells;
    ARRAY(struct weight) weights; /* by cell */
    uint32_t bucket_count;
};

static uint32_t merge_stack(struct merged *merged, const struct profile *profile, uint32_t stack)
{
    frame_list frames = {0};
    profile_stack_frames(profile, stack, &frames);
    uint32_t *functions = allocated(calloc(frames.count, sizeof *functions));
    for (size_t i = 0; i < frames.count; i++)
        functions[i] = intern(&merged->functions, &frames.items[i].function, sizeof(uint32_t));
    uint32_t number = intern(&merged->stacks, functions, frames.count * sizeof *functions);
    free(functions);
    free(frames.items);
    return number;
}

static struct merged merge_rows(const struct profile *profile)
{
    struct merged merged = {.bucket_count = 1};
    uint32_t *stacks = allocated(calloc(profile_stack_count(profile) + 1, sizeof *stacks));
    struct weight *weights = profile_stack_weights(profile);
    for (uint32_t stack = 0; stack < profile_stack_count(profile); stack++)
        if (weight_exists(&weights[stack]))
            stacks[stack] = merge_stack(&merged, profile, stack);
    free(weights);

    uint64_t start = UINT64_MAX;
    for (size_t i = 0; i < profile->rows.count; i++)
        if (profile->rows.items[i].time < start)
            start = profile->rows.items[i].time;

    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        uint32_t bucket = profile->bucket_width ? (row->time - start) / profile->bucket_width : 0;
        struct cell cell = {stacks[row->stack], row->thread, bucket,
                            !!(row->flags & SAMPLE_OFF_CPU)};
        uint32_t number = intern(&merged.cells, &cell, sizeof cell);
        if (number == merged.weights.count)
            ARRAY_EXTEND(&merged.weights, 1);
        weight_add(&merged.weights.items[number], &row->weight);
        if (bucket >= merged.bucket_count)
            merged.bucket_count = bucket + 1;
    }
    free(stacks);
    return merged;
}

static int by_key(const void *left, const void *right, void *table)
{
    struct bytes a = intern_key(table, *(const uint32_t *)left);
    struct bytes b = intern_key(table, *(const uint32_t *)right);
    int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* Sorted, a stack shares most frames with the one before it. Returns each one's place; free() it.
 */
static uint32_t *write_stacks(FILE *out, struct intern_table *stacks)
{
    uint32_t count = intern_count(stacks);
    uint32_t *order = allocated(calloc(count + 1, sizeof *order));
    uint32_t *places = allocated(calloc(count + 1, sizeof *places));
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_key, stacks);

    const uint32_t *previous = NULL;
    size_t previous_depth = 0;
    for (uint32_t place = 0; place < count; place++) {
        struct bytes key = intern_key(stacks, order[place]);
        const uint32_t *functions = (const void *)key.data;
        size_t depth = key.size / sizeof *functions;
        size_t shared = 0;
        while (shared < depth && shared < previous_depth && functions[shared] == previous[shared])
            shared++;
        fprintf(out, "%s%zu,%zu", place ? "," : "", shared, depth - shared);
        for (size_t i = shared; i < depth; i++)
            fprintf(out, ",%" PRIu32, functions[i]);
        places[order[place]] = place;
        previous = functions;
        previous_depth = depth;
    }
    free(order);
    return places;
}

static void write_rows(FILE *out, const struct merged *merged, const uint32_t *stack_places)
{
    for (size_t i = 0; i < merged->weights.count; i++) {
        const struct cell *cell = (const void *)intern_key(&merged->cells, i).data;
        const struct weight *weight = &merged->weights.items[i];
        fprintf(out, "%s%" PRIu32 ",%" PRIu32 ",%" PRIu32 ",%" PRIu32, i ? "," : "",
                stack_places[cell->stack], cell->thread, cell->bucket, cell->off_cpu);
        fprintf(out, ",%" PRIu64 ",%" PRIu64 ",%.7g", weight->samples, weight->value,
                weight->squares);
    }
}

/* In JSON a '<' can only be inside a string, where the escape means the same. */
static int write_without_tags(const char *json, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++) {
        if (json[i] == '<')
            fputs("\\u003c", out);
        else
            fputc(json[i], out);
    }
    return 0;
}

/* The stacks and rows can be millions of numbers, so they are streamed past Jansson. */
void html_write_data(FILE *out, const struct profile *profile)
{
    struct merged merged = merge_rows(profile);
    json_t *about = html_about(profile, &merged.functions, merged.bucket_count);
    fputs("{\"about\":", out);
    json_dump_callback(about, write_without_tags, out, JSON_COMPACT);
    json_decref(about);

    fputs(",\n\"stacks\":[", out);
    uint32_t *stack_places = write_stacks(out, &merged.stacks);
    fputs("],\n\"rows\":[", out);
    write_rows(out, &merged, stack_places);
    fputs("]}", out);

    free(stack_places);
    free(merged.weights.items);
    intern_free(&merged.cells);
    intern_free(&merged.stacks);
    intern_free(&merged.functions);
}
