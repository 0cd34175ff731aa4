/* Finds where a service's load left its usual level, which is its median. */
#include "decoder/model/timeline.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#define SAMPLES_A_STEP  40  /* that a busy thread must have for its load to be judged */
#define STEPS_MIN       8   /* fewer show nothing usual */
#define SPREADS         7.5 /* median deviations: five standard ones, were the load normal */
#define SAMPLING_ERRORS 4
#define SHARE_OF_USUAL  0.5 /* a steady service must change by this much of its own load, */
#define SHARE_OF_ALL    0.1 /* and any service by this much of the usual load of all */
#define NEARLY          0.9
#define ROUTINE_COUNT   6 /* what a service does this often is its routine */

/* The timeline in steps of several buckets. */
struct series {
    const struct timeline *timeline;
    size_t step;
    size_t count;
    double *values; /* for each step, the value of each service */
    double sample;  /* what one typically weighs */
    double usual_total;
};

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* It sorts them. */
static double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

static double value_at(const struct series *series, size_t step, uint32_t service)
{
    return series->values[step * series->timeline->services.count + service];
}

static struct stretch stretch_of(const struct series *series, size_t first, size_t end,
                                 uint32_t service)
{
    return (struct stretch){first * series->step,
                            MIN(end * series->step, series->timeline->bucket_count), service};
}

static double seconds_in(const struct timeline *timeline, size_t buckets)
{
    return (double)buckets * (double)timeline->profile->bucket_width / 1e6;
}

static struct series series_of(const struct timeline *timeline)
{
    const struct profile *profile = timeline->profile;
    struct series series = {timeline, .sample = (double)profile->total.value /
                                                (double)profile->total.samples};
    double buckets = profile->metric == METRIC_TIME
                         ? series.sample / 1e9 / seconds_in(timeline, 1)
                         : (double)timeline->bucket_count / (double)profile->total.samples;
    series.step =
        (size_t)fmin(fmax(ceil(SAMPLES_A_STEP * buckets), 1), (double)timeline->bucket_count);
    series.count = howmany(timeline->bucket_count, series.step);

    size_t services = timeline->services.count;
    series.values = allocated(calloc(series.count * services, sizeof *series.values));
    double *totals = allocated(calloc(series.count, sizeof *totals));
    for (size_t i = 0; i < series.count; i++) {
        double *values = timeline_by_service(timeline, stretch_of(&series, i, i + 1, PROFILE_NONE));
        memcpy(&series.values[i * services], values, services * sizeof *values);
        for (size_t service = 0; service < services; service++)
            totals[i] += values[service];
        free(values);
    }
    series.usual_total = median_of(totals, series.count);
    free(totals);
    return series;
}

/* One service, seen in strides of several steps: a long, mild change shows only in long strides. */
struct scale {
    const struct series *series;
    uint32_t service;
    size_t stride;
    size_t count;  /* of strides */
    double usual;  /* like the next, a value for one step */
    double margin; /* how far from that is still usual */
};

static double mean_of(const struct scale *scale, size_t first, size_t end)
{
    double sum = 0;
    for (size_t i = first; i < end; i++)
        sum += value_at(scale->series, i, scale->service);
    return sum / (double)(end - first);
}

static double change_at(const struct scale *scale, size_t index)
{
    size_t first = index * scale->stride;
    return mean_of(scale, first, first + scale->stride) - scale->usual;
}

static struct scale scale_of(const struct series *series, uint32_t service, size_t stride)
{
    struct scale scale = {series, service, stride, .count = series->count / stride};
    double *values = allocated(calloc(scale.count, sizeof *values));
    for (size_t i = 0; i < scale.count; i++)
        values[i] = change_at(&scale, i);
    scale.usual = median_of(values, scale.count);
    for (size_t i = 0; i < scale.count; i++)
        values[i] = fabs(values[i] - scale.usual);
    double spread = SPREADS * median_of(values, scale.count);
    free(values);
    double sample = series->sample / (double)stride;
    double chance = SAMPLING_ERRORS * (sqrt(scale.usual * sample) + sample);
    scale.margin = fmax(fmax(spread, chance),
                        fmax(SHARE_OF_USUAL * scale.usual, SHARE_OF_ALL * series->usual_total));
    return scale;
}

static double size_of(const struct episode *episode)
{
    return fabs(episode->load - episode->usual_load) *
           (double)(episode->stretch.end - episode->stretch.first);
}

static int largest_first(const void *left, const void *right)
{
    return ascending(&(double){size_of(right)}, &(double){size_of(left)});
}

/*
 * Finds an episode's ends to the step: among these steps, the run whose values are furthest beyond
 * half of its change. False if it is no change of level, as with a regular job in long strides.
 */
static bool find_ends(const struct scale *scale, double change, size_t *first, size_t *end)
{
    double best = 0, sum = 0;
    for (size_t i = *first, start = i, limit = *end; i < limit; i++) {
        sum += (value_at(scale->series, i, scale->service) - scale->usual) / change - 0.5;
        if (sum > best) {
            best = sum;
            *first = start;
            *end = i + 1;
        } else if (sum <= 0) {
            sum = 0;
            start = i + 1;
        }
    }
    size_t changed = 0;
    for (size_t i = *first; i < *end; i++)
        changed += (value_at(scale->series, i, scale->service) - scale->usual) * change > 0;
    return 2 * changed > *end - *first;
}

/* The new episode replaces those that it overlaps, unless one of them is about as large. */
static void add_episode(episode_list *list, struct episode added)
{
    size_t kept = 0;
    for (int removes = 0; removes <= 1; removes++) {
        for (size_t i = 0; i < list->count; i++) {
            const struct episode *known = &list->items[i];
            bool overlaps = known->stretch.first < added.stretch.end &&
                            added.stretch.first < known->stretch.end;
            if (overlaps && size_of(known) > NEARLY * size_of(&added))
                return;
            if (removes && !overlaps)
                list->items[kept++] = *known;
        }
    }
    list->count = kept;
    ARRAY_PUSH(list, added);
}

/* An episode begins beyond the margin, and lasts until two strides are back within half of it. */
static void find_episodes(const struct scale *scale, episode_list *list)
{
    const struct series *series = scale->series;
    double half = scale->margin / 2, seconds = seconds_in(series->timeline, series->step);
    for (size_t at = 0, next = 0; at < scale->count; at = next) {
        double sign = change_at(scale, at) > 0 ? 1 : -1;
        next = at + 1;
        if (sign * change_at(scale, at) <= scale->margin)
            continue;
        while (at && sign * change_at(scale, at - 1) > half)
            at--;
        for (size_t i = next; i < scale->count && i < next + 2; i++)
            next = sign * change_at(scale, i) > half ? i + 1 : next;
        /* A lull at either end is a service that had not started, or has stopped. */
        if (sign < 0 && (!at || next == scale->count))
            continue;
        double change = mean_of(scale, at * scale->stride, next * scale->stride) - scale->usual;
        size_t first = (at - (at > 0)) * scale->stride,
               end = MIN((next + 1) * scale->stride, series->count);
        if (sign * change > 0 && find_ends(scale, change, &first, &end))
            add_episode(list, (struct episode){stretch_of(series, first, end, scale->service),
                                               mean_of(scale, first, end) / seconds,
                                               .usual_load = scale->usual / seconds});
    }
}

static void drop_routine(episode_list *list)
{
    if (list->count < ROUTINE_COUNT)
        return;
    qsort(list->items, list->count, sizeof *list->items, largest_first);
    double routine = size_of(&list->items[ROUTINE_COUNT - 1]);
    for (list->count = 0; size_of(&list->items[list->count]) > 2 * routine;)
        list->count++;
}

/*
 * Compares each function's load in the episode with its load at all other times. Of the functions
 * that have nearly the largest change, it takes the one with the least load: that is the innermost.
 */
static void find_function(const struct timeline *timeline, struct episode *episode)
{
    double whole = episode->load - episode->usual_load;
    struct stretch stretch = episode->stretch,
                   always = {0, timeline->bucket_count, stretch.service};
    double *changes = timeline_by_function(timeline, stretch, episode->with_callees);
    double *all = timeline_by_function(timeline, always, episode->with_callees);
    double seconds = seconds_in(timeline, stretch.end - stretch.first);
    double other_seconds = seconds_in(timeline, timeline->bucket_count) - seconds;
    size_t count = other_seconds > 0 ? timeline->profile->functions.count : 0;
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        changes[i] = (changes[i] / seconds - (all[i] - changes[i]) / other_seconds) / whole;
        largest = fmax(largest, changes[i]);
    }
    uint32_t best = PROFILE_NONE;
    for (size_t i = 0; largest && i < count; i++) {
        if (changes[i] >= (episode->with_callees ? NEARLY : 1) * largest &&
            (best == PROFILE_NONE || all[i] < all[best]))
            best = i;
    }
    episode->function = best;
    episode->function_share = best == PROFILE_NONE ? 0 : fmin(changes[best], 1);
    free(changes);
    free(all);
}

/* If no function's self time explains half of the change, looks for a caller that does. */
static void explain(const struct timeline *timeline, struct episode *episode)
{
    find_function(timeline, episode);
    if (episode->function_share >= 0.5)
        return;
    episode->with_callees = true;
    find_function(timeline, episode);
}

episode_list timeline_episodes(const struct timeline *timeline, size_t limit)
{
    episode_list all = {0};
    if (!timeline->profile->total.samples || !timeline->profile->total.value)
        return all;
    struct series series = series_of(timeline);
    for (uint32_t service = 0; service < timeline->services.count; service++) {
        episode_list list = {0};
        for (size_t stride = 1; series.count / stride >= STEPS_MIN; stride *= 2) {
            struct scale scale = scale_of(&series, service, stride);
            find_episodes(&scale, &list);
        }
        drop_routine(&list);
        for (size_t i = 0; i < list.count; i++)
            ARRAY_PUSH(&all, list.items[i]);
        free(list.items);
    }
    free(series.values);
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, largest_first);
    all.count = MIN(all.count, limit);
    for (size_t i = 0; i < all.count; i++)
        explain(timeline, &all.items[i]);
    return all;
}
