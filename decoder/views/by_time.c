#include "decoder/views/by_time.h"

#include "common/microseconds.h"
#include "decoder/input/span.h"
#include "decoder/load/load.h"
#include "decoder/query/command_line.h"
#include "decoder/query/times.h"
#include "decoder/views/heading.h"

#include <err.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

/* Episodes are found in buckets that are narrower than the rows, so that a short one stands out. */
#define BUCKETS_WANTED 720
#define INTERVALS_MAX  10000
#define EPISODES_MAX   5
#define ROW_LIMIT      400000

/* The least round length, as people divide a day, that is at least `wanted`. */
static uint64_t round_length(uint64_t wanted)
{
    static const uint32_t milliseconds[] = {
        1,      2,      5,       10,      20,      50,       100,      200,     500,
        1000,   2000,   5000,    10000,   15000,   30000,    60000,    120000,  300000,
        600000, 900000, 1800000, 3600000, 7200000, 10800000, 21600000, 43200000};
    for (size_t i = 0; i < COUNT_OF(milliseconds); i++) {
        if (milliseconds[i] * MICROSECONDS_PER_MILLISECOND >= wanted)
            return milliseconds[i] * MICROSECONDS_PER_MILLISECOND;
    }
    return roundup(wanted, 86400 * MICROSECONDS_PER_SECOND);
}

/* A round length that divides the interval; or else the interval. */
static uint64_t bucket_width_for(uint64_t interval, uint64_t length)
{
    uint64_t width = round_length(length / BUCKETS_WANTED);
    while (width < interval && interval % width)
        width = round_length(width + 1);
    return MIN(width, interval);
}

/* Intervals begin at round local times. */
static void divide(struct by_time *view)
{
    const struct timeline *timeline = &view->timeline;
    struct tm fields = {0};
    tzset();
    localtime_r(&(time_t){timeline->start / MICROSECONDS_PER_SECOND}, &fields);
    uint64_t local_start = timeline->start + fields.tm_gmtoff * (int64_t)MICROSECONDS_PER_SECOND;
    size_t buckets = view->interval / view->profile->bucket_width;
    size_t end = buckets - local_start % view->interval / view->profile->bucket_width;
    for (size_t first = 0; first < timeline->bucket_count; first = end, end += buckets)
        ARRAY_PUSH(&view->intervals,
                   ((struct stretch){first, MIN(end, timeline->bucket_count), PROFILE_NONE}));
    /* The input can end with a wait, a moment after the last interval that has anything to show. */
    struct stretch last = view->intervals.items[view->intervals.count - 1];
    if (last.first && last.end - last.first < buckets && !timeline_weight(timeline, last).value)
        view->intervals.count--;
}

bool by_time_load(struct by_time *view)
{
    struct query *query = &view->query;
    if (!span_of_inputs(view->input_count, view->inputs, &view->span))
        return false;
    query_set_input_start(query, view->span.first);
    view->span.first = MAX(view->span.first, query->since);
    view->span.last = MAX(view->span.first, MIN(view->span.last, query->until - 1));

    uint64_t length = view->span.last - view->span.first + 1;
    view->interval = view->interval ?: round_length(length / MIN(view->rows, BUCKETS_WANTED));
    if (length / view->interval > INTERVALS_MAX) {
        warnx("--interval gives more than 10,000 rows over these %s",
              time_format_length(length).text);
        return false;
    }
    bool is_level = metric_info(query->metric)->is_level;
    query->bucket_width = is_level ? view->interval : bucket_width_for(view->interval, length);
    query->detail = DETAIL_FUNCTIONS;
    query->row_limit = ROW_LIMIT;
    query->merges_threads = false;
    query->subsamples = query->omits_waits = true;
    query->spreads_samples = query->keeps_waits || query->only_off_cpu;
    view->profile = query_load(query, view->input_count, view->inputs);
    if (!view->profile || !view->profile->rows.count)
        return view->profile;
    if (view->is_text && query->managed == MANAGED_UNASKED)
        view->managed_choice = heading_choose_managed(view->profile);
    if (view->managed_choice)
        query->managed = MANAGED_ONLY; /* for the commands that it prints */

    /* A process starts a little before its first sample, and a store may have grown meanwhile. */
    struct time_span sampled = {view->profile->first_time, view->profile->last_time};
    if (view->span.first - sampled.first < view->interval)
        view->span.first = sampled.first;
    if (sampled.last - view->span.last < length)
        view->span.last = sampled.last;
    view->timeline = timeline_of(view->profile, view->span);
    if (!is_level)
        view->episodes = timeline_episodes(&view->timeline, EPISODES_MAX);
    divide(view);
    return true;
}

uint64_t by_time_start(const struct by_time *view, struct stretch stretch)
{
    return MAX(timeline_time(&view->timeline, stretch.first), view->span.first);
}

uint64_t by_time_end(const struct by_time *view, struct stretch stretch)
{
    return MIN(timeline_time(&view->timeline, stretch.end), view->span.last + 1);
}

bool by_time_is_unusual(const struct by_time *view, struct stretch interval)
{
    for (size_t i = 0; i < view->episodes.count; i++) {
        struct stretch stretch = view->episodes.items[i].stretch;
        if (stretch.first < interval.end && interval.first < stretch.end)
            return true;
    }
    return false;
}

static void write_time(FILE *out, const struct by_time *view, const char *option, size_t bucket)
{
    command_line_option(out, option,
                        time_format_option(timeline_time(&view->timeline, bucket)).text);
}

/* The usual time to compare with is up to four times as long, and stops at another episode. */
static void write_comparison(FILE *out, const struct by_time *view, struct stretch stretch)
{
    size_t wanted = 4 * (stretch.end - stretch.first);
    size_t first = stretch.first - MIN(stretch.first, wanted);
    size_t end = MIN(stretch.end + wanted, view->timeline.bucket_count);
    for (size_t i = 0; i < view->episodes.count; i++) {
        struct stretch other = view->episodes.items[i].stretch;
        if (other.service == stretch.service && other.end < stretch.first)
            first = MAX(first, other.end);
    }
    bool looks_back = stretch.first > 1;
    write_time(out, view, "--since", looks_back ? first : stretch.first);
    write_time(out, view, "--split", looks_back ? stretch.first : stretch.end);
    write_time(out, view, "--until", looks_back ? stretch.end : end);
}

static bool omits_waits_of(const struct by_time *view, const char *service)
{
    const struct profile *profile = view->profile;
    for (size_t i = 0; profile->omitted_waits && i < profile->processes.count; i++) {
        if (profile->processes.items[i].service == service &&
            profile->processes.items[i].wall_clock)
            return true;
    }
    return false;
}

const char *by_time_command(const struct by_time *view, const struct episode *episode,
                            bool compares)
{
    char *text;
    size_t size;
    FILE *out = allocated(open_memstream(&text, &size));
    fputs(compares ? "prof diff" : "prof report", out);
    if (view->timeline.services.count > 1 || view->query.services.count)
        command_line_option(out, "--service",
                            view->timeline.services.items[episode->stretch.service]);
    command_line_filters(out, &view->query);
    if (omits_waits_of(view, view->timeline.services.items[episode->stretch.service]))
        command_line_word(out, "--on-cpu");
    if (compares) {
        write_comparison(out, view, episode->stretch);
    } else {
        write_time(out, view, "--since", episode->stretch.first);
        write_time(out, view, "--until", episode->stretch.end);
    }
    for (int i = 0; i < view->input_count; i++)
        command_line_word(out, view->inputs[i]);
    fclose(out);
    const char *command = string_pool_text(&view->profile->strings, allocated(text));
    free(text);
    return command;
}

void by_time_free(struct by_time *view)
{
    free(view->intervals.items);
    free(view->episodes.items);
    timeline_free(&view->timeline);
    profile_free(view->profile);
}
