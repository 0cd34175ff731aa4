/* Writes the view by time, for people or as JSON. */
#include "common/microseconds.h"
#include "decoder/model/figures.h"
#include "decoder/query/times.h"
#include "decoder/text/table.h"
#include "decoder/views/by_time.h"
#include "decoder/views/heading.h"
#include "decoder/views/json.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#define BAR_COLUMNS        16
#define LEADERS_IN_JSON    5
#define SECOND_PLACE_SHARE 0.1
#define DAY                (86400 * MICROSECONDS_PER_SECOND)

/* Gives the index of the largest value and the value, and zeroes it. PROFILE_NONE if all are 0. */
static uint32_t take_largest(double *values, size_t count, double *largest)
{
    uint32_t index = PROFILE_NONE;
    *largest = 0;
    for (size_t i = 0; i < count; i++) {
        if (values[i] > *largest) {
            *largest = values[i];
            index = i;
        }
    }
    if (index != PROFILE_NONE)
        values[index] = 0;
    return index;
}

/* A stretch that the span cuts short counts as ten samples long at least, or chance would make a
 * peak of it. */
static double load_in(const struct by_time *view, struct stretch stretch)
{
    struct weight weight = timeline_weight(&view->timeline, stretch);
    if (metric_info(view->profile->metric)->is_level)
        return (double)weight.value;
    double seconds = (double)(by_time_end(view, stretch) - by_time_start(view, stretch)) / 1e6;
    double whole = (double)view->interval / 1e6, sample = 1.0 / fmax(view->profile->frequency, 1);
    return (double)weight.value / fmax(seconds, fmin(whole, 10 * sample));
}

/* For time, the load is seconds per second: the number of threads that were busy, or waiting. */
static struct short_text load_text(const struct profile *profile, double load)
{
    struct short_text result;
    if (profile->metric == METRIC_TIME)
        snprintf(result.text, sizeof result.text, "%.2f", load / 1e9);
    else
        snprintf(result.text, sizeof result.text, "%.40s%s",
                 metric_format(profile->metric, load).text,
                 metric_info(profile->metric)->is_level ? "" : "/s");
    return result;
}

static const char *load_unit(const struct profile *profile)
{
    return profile->metric != METRIC_TIME ? "" : profile->wall_clock ? " threads" : " CPUs";
}

/* With the date in a long input, and with seconds or milliseconds if `step` has any. */
static struct short_text clock_text(const struct by_time *view, uint64_t time, uint64_t step)
{
    struct short_text result;
    struct tm fields = {0};
    localtime_r(&(time_t){time / MICROSECONDS_PER_SECOND}, &fields);
    size_t size = 0;
    if (view->span.last - view->span.first > DAY / 2)
        size = strftime(result.text, sizeof result.text, "%b %e ", &fields);
    size += strftime(result.text + size, sizeof result.text - size,
                     step % (60 * MICROSECONDS_PER_SECOND) ? "%T" : "%R", &fields);
    if (step % MICROSECONDS_PER_SECOND)
        snprintf(result.text + size, sizeof result.text - size, ".%03u",
                 (unsigned)(time % MICROSECONDS_PER_SECOND / MICROSECONDS_PER_MILLISECOND));
    return result;
}

static void add_bar(struct table *table, enum style style, double share)
{
    static const char *const eighths[] = {"",       "\u258f", "\u258e", "\u258d", "\u258c",
                                          "\u258b", "\u258a", "\u2589", "\u2588"};
    char bar[4 * BAR_COLUMNS + 1] = "", *end = bar;
    for (long left = lround(share * BAR_COLUMNS * 8); left > 0; left -= 8)
        end = stpcpy(end, terminal_has_unicode() ? eighths[left < 8 ? left : 8]
                          : left >= 4            ? "#"
                                                 : "");
    table_cell(table, style, bar);
}

/* "api 61%, db 22%" */
static const char *leading_services(const struct by_time *view, struct stretch interval,
                                    double total)
{
    const char *text = "";
    double value, *values = timeline_by_service(&view->timeline, interval);
    for (int place = 0; place < 2; place++) {
        uint32_t service = take_largest(values, view->timeline.services.count, &value);
        if (service != PROFILE_NONE && (!place || value >= SECOND_PLACE_SHARE * total))
            text = string_pool_format(&view->profile->strings, "%s%s%s %.0f%%", text,
                                      place ? ", " : "", view->timeline.services.items[service],
                                      100 * value / total);
    }
    free(values);
    return text;
}

static void add_row(struct table *table, const struct by_time *view, struct stretch interval,
                    double highest)
{
    const struct profile *profile = view->profile;
    bool is_unusual = by_time_is_unusual(view, interval);
    enum style style = is_unusual ? STYLE_HOT : STYLE_PLAIN;
    double load = load_in(view, interval),
           total = (double)timeline_weight(&view->timeline, interval).value;
    table_cell(
        table, style,
        clock_text(view, timeline_time(&view->timeline, interval.first), view->interval).text);
    table_cell(table, style, total ? load_text(profile, load).text : "-");
    table_cell(table, style, is_unusual ? "!" : "");
    add_bar(table, style, highest ? load / highest : 0);
    if (view->timeline.services.count > 1)
        table_cell(table, STYLE_PLAIN, leading_services(view, interval, total));

    double value, *values = timeline_by_function(&view->timeline, interval, false);
    uint32_t function = take_largest(values, profile->functions.count, &value);
    free(values);
    char share[8];
    snprintf(share, sizeof share, "%.0f%%", total ? 100 * value / total : 0);
    table_cell(table, STYLE_DIM, total ? share : "");
    table_cell(table, STYLE_PLAIN, total ? profile->functions.items[function].name : "");
}

static void print_table(const struct by_time *view)
{
    const struct profile *profile = view->profile;
    struct table table = {0};
    table_column(&table, "Time", COLUMN_FIGURE, false);
    table_column(&table,
                 profile->metric == METRIC_PEAK   ? "Peak"
                 : profile->metric == METRIC_LIVE ? "At end"
                 : profile->metric != METRIC_TIME ? "Rate"
                 : profile->wall_clock            ? "Threads"
                                                  : "CPUs",
                 COLUMN_FIGURE, false);
    table_column(&table, "", COLUMN_FIGURE, false);
    table_column(&table, "", COLUMN_BAR, true);
    if (view->timeline.services.count > 1)
        table_column(&table, "Services", COLUMN_TEXT, false);
    table_column(&table, "Self", COLUMN_FIGURE, true);
    table_column(&table, metric_info(profile->metric)->leaf, COLUMN_FUNCTION, false);
    double highest = 0;
    for (size_t i = 0; i < view->intervals.count; i++)
        highest = fmax(highest, load_in(view, view->intervals.items[i]));
    for (size_t i = 0; i < view->intervals.count; i++)
        add_row(&table, view, view->intervals.items[i], highest);
    table_print(&table);
}

/* The commands are never wrapped, so that they can be pasted. */
static void print_episode(const struct by_time *view, const struct episode *episode)
{
    struct profile *profile = view->profile;
    uint64_t start = timeline_time(&view->timeline, episode->stretch.first);
    uint64_t end = timeline_time(&view->timeline, episode->stretch.end);
    const char *text = string_pool_format(
        &profile->strings, "%s for %s: %s %s to %s%s, from its usual %s.",
        clock_text(view, start, start).text, time_format_length(end - start).text,
        view->timeline.services.items[episode->stretch.service],
        episode->load > episode->usual_load ? "rose" : "fell",
        load_text(profile, episode->load).text, load_unit(profile),
        load_text(profile, episode->usual_load).text);
    if (episode->function != PROFILE_NONE)
        text = string_pool_format(&profile->strings, "%s %.0f%% of the change is in %s%s.", text,
                                  100 * episode->function_share,
                                  profile->functions.items[episode->function].name,
                                  episode->with_callees ? " and what it calls" : "");
    putchar('\n');
    terminal_paragraph("Unusual: ", text);
    printf("  %s\n  %s\n", by_time_command(view, episode, false),
           by_time_command(view, episode, true));
}

void by_time_print(const struct by_time *view)
{
    if (!view->intervals.count) {
        terminal_paragraph("", view->profile->why_empty);
    } else {
        heading_print(view->profile);
        if (view->managed_choice)
            terminal_paragraph("", view->managed_choice);
        putchar('\n');
        print_table(view);
        for (size_t i = 0; i < view->episodes.count; i++)
            print_episode(view, &view->episodes.items[i]);
        if (!view->episodes.count && !metric_info(view->profile->metric)->is_level)
            puts("\nNothing stands out from the usual load.");
    }
    heading_print_remarks(view->profile);
}

static json_t *of_stretch(const struct by_time *view, struct stretch stretch)
{
    struct weight weight = timeline_weight(&view->timeline, stretch);
    json_t *object = json_pack(
        "{ss ss so}", "start", time_format_iso(by_time_start(view, stretch)).text, "end",
        time_format_iso(by_time_end(view, stretch)).text, "samples", json_of_count(weight.samples));
    json_set_amount(object, "", view->profile->metric, (double)weight.value);
    return object;
}

static void set_load(json_t *object, const char *key, enum metric metric, double load)
{
    json_object_set_new(object, key,
                        json_real(round(load) / metric_info(metric)->quantity->json_divisor));
}

static json_t *of_interval(const struct by_time *view, struct stretch interval)
{
    const struct profile *profile = view->profile;
    json_t *services = json_array(), *functions = json_array();
    double value, *values = timeline_by_service(&view->timeline, interval);
    for (uint32_t i;
         (i = take_largest(values, view->timeline.services.count, &value)) != PROFILE_NONE;) {
        json_t *entry = json_pack("{ss}", "name", view->timeline.services.items[i]);
        json_set_amount(entry, "", profile->metric, value);
        json_array_append_new(services, entry);
    }
    free(values);
    values = timeline_by_function(&view->timeline, interval, false);
    for (uint32_t i;
         json_array_size(functions) < LEADERS_IN_JSON &&
         (i = take_largest(values, profile->functions.count, &value)) != PROFILE_NONE;) {
        const struct profile_function *function = &profile->functions.items[i];
        json_t *entry = json_pack("{ss ss}", "name", function->name, "module",
                                  profile->modules.items[function->module].name);
        json_set_amount(entry, "self_", profile->metric, value);
        json_array_append_new(functions, entry);
    }
    free(values);

    json_t *object = of_stretch(view, interval);
    set_load(object, "load", profile->metric, load_in(view, interval));
    json_object_update_new(object,
                           json_pack("{sb so so}", "unusual", by_time_is_unusual(view, interval),
                                     "services", services, "functions", functions));
    return object;
}

static json_t *of_episode(const struct by_time *view, const struct episode *episode)
{
    const struct profile *profile = view->profile;
    json_t *object = of_stretch(view, episode->stretch);
    set_load(object, "load", profile->metric, episode->load);
    set_load(object, "usual_load", profile->metric, episode->usual_load);
    json_object_update_new(
        object, json_pack("{ss ss? ss ss}", "service",
                          view->timeline.services.items[episode->stretch.service], "function",
                          episode->function == PROFILE_NONE
                              ? NULL
                              : profile->functions.items[episode->function].name,
                          "report_command", by_time_command(view, episode, false), "diff_command",
                          by_time_command(view, episode, true)));
    return object;
}

void by_time_print_json(const struct by_time *view)
{
    json_t *intervals = json_array(), *episodes = json_array();
    for (size_t i = 0; i < view->intervals.count; i++)
        json_array_append_new(intervals, of_interval(view, view->intervals.items[i]));
    for (size_t i = 0; i < view->episodes.count; i++)
        json_array_append_new(episodes, of_episode(view, &view->episodes.items[i]));
    json_t *document = json_of_summary(view->profile);
    json_object_update_new(document, json_pack("{ss sf sb so so}", "by", "time", "interval_seconds",
                                               (double)view->interval / 1e6, "functions_estimated",
                                               view->profile->thinned, "intervals", intervals,
                                               "unusual", episodes));
    json_print(document);
}
