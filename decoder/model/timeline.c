#include "decoder/model/timeline.h"

#include <stdlib.h>

static size_t bucket_of(const struct timeline *timeline, const struct profile_row *row)
{
    return (row->time - timeline->start) / timeline->profile->bucket_width;
}

static void list_services(struct timeline *timeline)
{
    const struct profile *profile = timeline->profile;
    struct intern_table index = {0};
    timeline->service_of_thread = allocated(calloc(profile->threads.count + 1, sizeof(uint32_t)));
    for (size_t i = 0; i < profile->threads.count; i++) {
        const char *service = profile->processes.items[profile->threads.items[i].process].service;
        timeline->service_of_thread[i] = intern(&index, &service, sizeof service);
        if (timeline->service_of_thread[i] == timeline->services.count)
            ARRAY_PUSH(&timeline->services, service);
    }
    intern_free(&index);
}

/* A counting sort. */
static void sort_rows(struct timeline *timeline)
{
    const struct profile *profile = timeline->profile;
    size_t *next = allocated(calloc(timeline->bucket_count + 2, sizeof *next));
    for (size_t i = 0; i < profile->rows.count; i++) {
        size_t bucket = bucket_of(timeline, &profile->rows.items[i]);
        if (bucket < timeline->bucket_count)
            next[bucket + 2]++;
    }
    for (size_t bucket = 0; bucket < timeline->bucket_count; bucket++)
        next[bucket + 2] += next[bucket + 1];
    timeline->rows = allocated(calloc(profile->rows.count + 1, sizeof *timeline->rows));
    for (size_t i = 0; i < profile->rows.count; i++) {
        size_t bucket = bucket_of(timeline, &profile->rows.items[i]);
        if (bucket < timeline->bucket_count)
            timeline->rows[next[bucket + 1]++] = i;
    }
    timeline->first_rows = next;
}

struct timeline timeline_of(const struct profile *profile, struct time_span span)
{
    struct timeline timeline = {profile, .start = span.first - span.first % profile->bucket_width};
    timeline.bucket_count = (span.last - timeline.start) / profile->bucket_width + 1;
    list_services(&timeline);
    sort_rows(&timeline);
    return timeline;
}

/* Gives the stretch's rows one by one, and then NULL. `position` starts at 0. */
static const struct profile_row *next_row(const struct timeline *timeline, struct stretch stretch,
                                          size_t *position)
{
    size_t first = timeline->first_rows[stretch.first];
    while (first + *position < timeline->first_rows[stretch.end]) {
        const struct profile_row *row =
            &timeline->profile->rows.items[timeline->rows[first + (*position)++]];
        if (stretch.service == PROFILE_NONE ||
            timeline->service_of_thread[row->thread] == stretch.service)
            return row;
    }
    return NULL;
}

struct weight timeline_weight(const struct timeline *timeline, struct stretch stretch)
{
    struct weight weight = {0};
    size_t position = 0;
    for (const struct profile_row *row; (row = next_row(timeline, stretch, &position));)
        weight_add(&weight, &row->weight);
    return weight;
}

double *timeline_by_service(const struct timeline *timeline, struct stretch stretch)
{
    double *values = allocated(calloc(timeline->services.count + 1, sizeof *values));
    size_t position = 0;
    for (const struct profile_row *row; (row = next_row(timeline, stretch, &position));)
        values[timeline->service_of_thread[row->thread]] += (double)row->weight.value;
    return values;
}

/* A function that recurs counts once: `counted` has the mark of the last row that counted it. */
static void add_to_callers(const struct profile *profile, const struct profile_row *row,
                           size_t mark, size_t *counted, double *values)
{
    struct profile_stack stack = profile_stack(profile, row->stack);
    for (size_t i = 0; i < stack.depth; i++) {
        const struct profile_location *location = &profile->locations.items[stack.locations[i]];
        for (uint32_t frame = 0; frame < location->frame_count; frame++) {
            uint32_t function = profile->frames.items[location->first_frame + frame].function;
            values[function] += counted[function] == mark ? 0 : (double)row->weight.value;
            counted[function] = mark;
        }
    }
}

double *timeline_by_function(const struct timeline *timeline, struct stretch stretch,
                             bool with_callees)
{
    const struct profile *profile = timeline->profile;
    double *values = allocated(calloc(profile->functions.count + 1, sizeof *values));
    size_t *counted = allocated(calloc(profile->functions.count + 1, sizeof *counted));
    size_t position = 0;
    for (const struct profile_row *row; (row = next_row(timeline, stretch, &position));) {
        if (with_callees)
            add_to_callers(profile, row, position, counted, values);
        else
            values[profile_stack_leaf(profile, row->stack)->function] += (double)row->weight.value;
    }
    free(counted);
    return values;
}

void timeline_free(struct timeline *timeline)
{
    free(timeline->services.items);
    free(timeline->service_of_thread);
    free(timeline->rows);
    free(timeline->first_rows);
}
