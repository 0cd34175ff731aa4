#include "decoder/html/about.h"

#include "decoder/html/caption.h"
#include "decoder/html/label.h"
#include "decoder/model/figures.h"
#include "decoder/model/managed.h"
#include "decoder/text/text.h"

#include <stdlib.h>
#include <time.h>

#define LABEL_COLUMNS 80

/* Invisible and reordering characters become escapes, as on a terminal. */
static json_t *text_json(const char *text)
{
    char *visible = text_fit(text, TEXT_UNLIMITED);
    json_t *json = allocated(json_string(visible));
    free(visible);
    return json;
}

static json_t *sentences_json(const sentence_list *sentences)
{
    json_t *json = json_array();
    for (size_t i = 0; i < sentences->count; i++)
        json_array_append_new(json, text_json(sentences->items[i]));
    return json;
}

static json_t *omissions_json(const struct page_contents *contents)
{
    json_t *json = json_array();
    if (contents->thinned)
        json_array_append_new(
            json,
            json_sprintf(
                "To stay small, this page keeps a random sample of the stacks and leaves out "
                "rare ones. The timeline's totals are exact%s; figures for functions are "
                "estimates. To see every stack, export less with --since, --until or --service.",
                contents->profile->filtered_samples ? " unless --focus or --ignore was given"
                                                    : ""));
    if (contents->lanes.merged_threads)
        json_array_append_new(
            json, json_sprintf("The least busy %s are counted, but share lanes.",
                               figure_counted(contents->lanes.merged_threads, "thread").text));
    return json;
}

static json_t *caption_json(const struct page_contents *contents)
{
    struct caption caption = caption_compose(contents->profile);
    json_t *facts = json_array();
    for (size_t i = 0; i < caption.facts.count; i++)
        json_array_append_new(facts, json_pack("{ss ss}", "value", caption.facts.items[i].value,
                                               "label", caption.facts.items[i].label));
    json_t *json = json_pack("{so ss so so so so so}", "title", text_json(caption.title),
                             "subtitle", caption.subtitle, "whyEmpty", text_json(caption.why_empty),
                             "facts", facts, "losses", sentences_json(&caption.losses), "notes",
                             sentences_json(&caption.notes), "omissions", omissions_json(contents));
    caption_free(&caption);
    return json;
}

static json_t *modules_json(const struct profile *profile, const struct palette *palette)
{
    json_t *json = json_array();
    for (size_t i = 0; i < palette->colours.count; i++) {
        const struct module_colour *colour = &palette->colours.items[i];
        json_t *name = text_json(profile->modules.items[colour->module].name);
        json_array_append_new(json, json_pack("{so sb sb ss ss}", "name", name, "managed",
                                              colour->managed, "ownColour", colour->own, "light",
                                              colour->light, "dark", colour->dark));
    }
    return json;
}

static const char *unless_same(const char *text, const char *other)
{
    return strcmp(text, other) ? text : "";
}

/* Pages get passed around, so they name a source file but not the folders that it was in. */
json_t *html_function(const struct profile_function *function, const struct palette *palette)
{
    char *fitted = text_fit_function(function->name, LABEL_COLUMNS);
    struct label label = label_of(function);
    json_t *json =
        json_pack("[o i o i s s s]", text_json(function->name),
                  (int)palette->rank[function->module], text_json(basename(function->file)),
                  (int)function->line, unless_same(fitted, function->name),
                  unless_same(label.brief, fitted), unless_same(label.least, label.brief));
    free(label.brief);
    free(fitted);
    return json;
}

static json_t *processes_json(const struct lanes *lanes)
{
    json_t *json = json_array();
    for (size_t i = 0; i < lanes->processes.count; i++) {
        const struct process_lane *process = &lanes->processes.items[i];
        json_array_append_new(json, json_pack("{so sI so sb}", "name", text_json(process->name),
                                              "pid", (json_int_t)process->pid, "service",
                                              text_json(process->service), "wallClock",
                                              process->wall_clock));
    }
    return json;
}

static json_t *threads_json(const struct lanes *lanes)
{
    json_t *json = json_array();
    for (size_t i = 0; i < lanes->threads.count; i++) {
        const struct thread_lane *thread = &lanes->threads.items[i];
        json_array_append_new(json, json_pack("{so sI sI}", "name", text_json(thread->name), "tid",
                                              (json_int_t)thread->tid, "process",
                                              (json_int_t)thread->process));
    }
    return json;
}

/* A slice of a store is a plain file, and is known by its services' having names of their own. */
static bool is_of_services(const struct profile *profile)
{
    bool named = false;
    for (size_t i = 0; i < profile->processes.count; i++)
        named |= profile->processes.items[i].service != profile->processes.items[i].name;
    return named || profile->from_store;
}

/* Times are shown in our zone, not the reader's, so that they agree with --since and the reports.
 */
static json_t *clock_json(const struct page_contents *contents)
{
    if (!is_of_services(contents->profile))
        return json_null();
    json_t *offsets = json_array();
    for (uint32_t edge = 0; edge <= contents->bucket_count; edge++) {
        time_t time = (time_t)((contents->start_time + edge * contents->bucket_width) / 1000000);
        struct tm local = {0};
        localtime_r(&time, &local);
        json_array_append_new(offsets, json_integer(local.tm_gmtoff));
    }
    return json_pack("{sI so}", "start", (json_int_t)(contents->start_time / 1000), "offsets",
                     offsets);
}

static json_t *heap_json(const struct page_contents *contents)
{
    const struct profile *profile = contents->profile;
    if (!page_shows_heap(profile))
        return json_null();
    json_t *in_use = json_array(), *resident = json_array();
    int moment = 0;
    for (size_t i = 0; i < profile->heap.points.count; i++) {
        const struct heap_point *point = &profile->heap.points.items[i];
        json_array_append_new(in_use, json_integer((json_int_t)point->bytes));
        json_array_append_new(resident, json_integer((json_int_t)point->resident));
        moment = point->time <= profile->last_time ? (int)i : moment;
    }
    return json_pack("{so so si}", "inUse", in_use, "resident", resident, "moment", moment);
}

static json_t *metric_json(const struct metric_info *metric)
{
    json_t *symbols = json_array();
    for (const char *const *symbol = metric->quantity->symbols; *symbol; symbol++)
        json_array_append_new(symbols, json_string(*symbol));
    return json_pack("{so si sb ss}", "symbols", symbols, "step", (int)metric->quantity->step,
                     "sampled", metric->sampled, "samples", metric->samples);
}

json_t *html_about(const struct page_contents *contents, const struct palette *palette)
{
    const struct profile *profile = contents->profile;
    bool is_time = profile->metric == METRIC_TIME;
    /* clang-format off */
    return json_pack("{so so sb sb sI si sf so so so so so}",
        "caption", caption_json(contents),
        "metric", metric_json(metric_info(profile->metric)),
        "wallClock", profile->wall_clock && is_time,
        "runtimeIsNameless", managed_should_lead(profile) != NULL,
        "clockSamples", (json_int_t)(is_time ? profile->total.samples + profile->filtered_samples : 0),
        "bucketCount", (int)contents->bucket_count,
        "bucketWidth", (double)contents->bucket_width * 1000,
        "clock", clock_json(contents),
        "heap", heap_json(contents),
        "modules", modules_json(profile, palette),
        "processes", processes_json(&contents->lanes),
        "threads", threads_json(&contents->lanes));
    /* clang-format on */
}
