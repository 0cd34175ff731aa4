#include "decoder/html/contents.h"

#include "decoder/model/managed.h"
#include "decoder/model/thinning.h"

#include <stdlib.h>

/* Turns the profile's stacks into the page's, each once. */
struct translator {
    struct page_contents *contents;
    struct intern_table known; /* a profile's stack, and a role for the managed view */
    ARRAY(uint32_t) numbers;   /* in contents.stacks, by key of `known` */
    ARRAY(uint32_t) locations;
    ARRAY(uint32_t) functions;
};

static uint32_t enter_locations(struct translator *translator, size_t depth)
{
    const struct profile *profile = translator->contents->profile;
    translator->functions.count = 0;
    while (depth--) {
        const struct profile_location *location =
            &profile->locations.items[translator->locations.items[depth]];
        for (uint32_t i = location->frame_count; i--;)
            ARRAY_PUSH(&translator->functions,
                       profile->frames.items[location->first_frame + i].function);
    }
    return intern(&translator->contents->stacks, translator->functions.items,
                  translator->functions.count * sizeof(uint32_t));
}

static uint32_t stack_of(struct translator *translator, const struct profile_row *row, bool managed)
{
    const struct profile *profile = translator->contents->profile;
    const char *thread = profile->threads.items[row->thread].name;
    uint32_t key[] = {row->stack, managed ? managed_role_of_thread(thread) : PROFILE_NONE};
    uint32_t index = intern(&translator->known, key, sizeof key);
    if (index == translator->numbers.count) {
        struct profile_stack stack = profile_stack(profile, row->stack);
        translator->locations.count = 0;
        uint32_t *locations = memcpy(ARRAY_EXTEND(&translator->locations, stack.depth),
                                     stack.locations, stack.depth * sizeof *locations);
        /* Once the profile has its plain rows, this does not change it. */
        if (managed)
            stack.depth = managed_trim((struct profile *)profile, locations, stack.depth, thread);
        ARRAY_PUSH(&translator->numbers, enter_locations(translator, stack.depth));
    }
    return translator->numbers.items[index];
}

static int compare_rows(const void *left, const void *right)
{
    const struct page_row *a = left, *b = right;
    const uint32_t fields[][2] = {{a->thread, b->thread},
                                  {a->bucket, b->bucket},
                                  {a->off_cpu, b->off_cpu},
                                  {a->stack, b->stack},
                                  {a->managed_stack, b->managed_stack}};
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

static void choose_buckets(struct page_contents *contents)
{
    const struct profile *profile = contents->profile;
    if (page_shows_heap(profile)) {
        const struct heap_point *points = profile->heap.points.items;
        contents->bucket_count = profile->heap.points.count;
        contents->start_time = points[0].time;
        contents->bucket_width =
            contents->bucket_count > 1 ? points[1].time - points[0].time : 1000;
        return;
    }
    uint64_t first = profile->rows.count ? UINT64_MAX : 0, last = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        uint64_t time = profile->rows.items[i].time;
        first = time < first ? time : first;
        last = time > last ? time : last;
    }
    contents->start_time = first;
    contents->bucket_width = profile->bucket_width ?: 1000;
    contents->bucket_count = (last - first) / contents->bucket_width + 1;
}

struct page_contents page_contents_of(const struct profile *profile)
{
    struct page_contents contents = {profile, lanes_choose(profile), .thinned = profile->thinned};
    choose_buckets(&contents);
    struct translator translator = {.contents = &contents};
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        if (!weight_exists(&row->weight))
            continue;
        uint32_t bucket = page_shows_heap(profile)
                              ? 0
                              : (row->time - contents.start_time) / contents.bucket_width;
        uint32_t stack = stack_of(&translator, row, false);
        uint32_t managed_stack = profile->plain_rows_end ? stack_of(&translator, row, true) : stack;
        ARRAY_PUSH(&contents.rows, ((struct page_row){contents.lanes.of_thread[row->thread], bucket,
                                                      !!(row->flags & SAMPLE_OFF_CPU), stack,
                                                      managed_stack, row->weight}));
    }
    intern_free(&translator.known);
    free(translator.numbers.items);
    free(translator.locations.items);
    free(translator.functions.items);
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
