#include "decoder/html/contents.h"

#include "decoder/model/thinning.h"

#include <stdlib.h>

/* The number in contents.stacks for each of the profile's stacks. free() it. */
static uint32_t *enter_stacks(struct page_contents *contents)
{
    const struct profile *profile = contents->profile;
    uint32_t *numbers = allocated(calloc(profile_stack_count(profile) + 1, sizeof *numbers));
    frame_list frames = {0};
    ARRAY(uint32_t) functions = {0};
    for (uint32_t stack = 0; stack < profile_stack_count(profile); stack++) {
        profile_stack_frames(profile, stack, &frames);
        functions.count = 0;
        for (size_t i = 0; i < frames.count; i++)
            ARRAY_PUSH(&functions, frames.items[i].function);
        numbers[stack] =
            intern(&contents->stacks, functions.items, functions.count * sizeof(uint32_t));
    }
    free(functions.items);
    free(frames.items);
    return numbers;
}

static int compare_rows(const void *left, const void *right)
{
    const struct page_row *a = left, *b = right;
    const uint32_t fields[][2] = {{a->thread, b->thread},
                                  {a->bucket, b->bucket},
                                  {a->off_cpu, b->off_cpu},
                                  {a->stack, b->stack}};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (fields[i][0] != fields[i][1])
            return fields[i][0] < fields[i][1] ? -1 : 1;
    }
    return 0;
}

static void sort_and_merge(struct page_contents *contents)
{
    struct page_row *rows = contents->rows.items;
    if (!contents->rows.count)
        return;
    qsort(rows, contents->rows.count, sizeof *rows, compare_rows);
    size_t last = 0;
    for (size_t i = 1; i < contents->rows.count; i++) {
        if (compare_rows(&rows[last], &rows[i]))
            rows[++last] = rows[i];
        else
            weight_add(&rows[last].weight, &rows[i].weight);
    }
    contents->rows.count = last + 1;
}

struct page_contents page_contents_of(const struct profile *profile)
{
    struct page_contents contents = {profile, lanes_choose(profile), .bucket_count = 1,
                                     .thinned = profile->thinned};
    for (size_t i = 0; i < profile->rows.count; i++) {
        if (!i || profile->rows.items[i].time < contents.start_time)
            contents.start_time = profile->rows.items[i].time;
    }
    uint32_t *stacks = enter_stacks(&contents);
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        if (!weight_exists(&row->weight))
            continue;
        uint32_t bucket = (row->time - contents.start_time) / (profile->bucket_width ?: 1);
        ARRAY_PUSH(&contents.rows, ((struct page_row){contents.lanes.of_thread[row->thread], bucket,
                                                      !!(row->flags & SAMPLE_OFF_CPU),
                                                      stacks[row->stack], row->weight}));
        if (bucket >= contents.bucket_count)
            contents.bucket_count = bucket + 1;
    }
    free(stacks);
    sort_and_merge(&contents);
    return contents;
}

bool page_contents_thin(struct page_contents *contents, double share)
{
    struct page_row *rows = contents->rows.items;
    size_t count = contents->rows.count;
    struct weight *weights = allocated(calloc(count + 1, sizeof *weights));
    uint32_t *group_of = allocated(calloc(count + 1, sizeof *group_of));
    struct intern_table groups = {0};
    for (size_t i = 0; i < count; i++) {
        weights[i] = rows[i].weight;
        uint32_t key[] = {rows[i].thread, rows[i].bucket, rows[i].off_cpu,
                          weight_is_measured(&weights[i])};
        group_of[i] = intern(&groups, key, sizeof key);
    }
    thin_weights(weights, group_of, count, intern_count(&groups), (size_t)((double)count * share));

    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        rows[i].weight = weights[i];
        if (weight_exists(&weights[i]))
            rows[kept++] = rows[i];
    }
    intern_free(&groups);
    free(group_of);
    free(weights);
    contents->rows.count = kept;
    contents->thinned |= kept < count;
    return kept < count;
}

void page_contents_free(struct page_contents *contents)
{
    lanes_free(&contents->lanes);
    intern_free(&contents->stacks);
    free(contents->rows.items);
}
