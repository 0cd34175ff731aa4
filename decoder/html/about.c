#include "decoder/html/about.h"

#include "decoder/html/caption.h"
#include "decoder/html/label.h"
#include "decoder/html/palette.h"
#include "decoder/text/text.h"

#include <stdlib.h>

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

static json_t *caption_json(const struct profile *profile)
{
    struct caption caption = caption_compose(profile);
    json_t *facts = json_array();
    for (size_t i = 0; i < caption.facts.count; i++)
        json_array_append_new(facts, json_pack("{ss ss}", "value", caption.facts.items[i].value,
                                               "label", caption.facts.items[i].label));
    json_t *json = json_pack("{so ss so so so so}", "title", text_json(caption.title), "subtitle",
                             caption.subtitle, "whyEmpty", text_json(caption.why_empty), "facts",
                             facts, "losses", sentences_json(&caption.losses), "notes",
                             sentences_json(&caption.notes));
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
static json_t *function_json(const struct profile_function *function, uint32_t module_rank)
{
    char *fitted = text_fit_function(function->name, LABEL_COLUMNS);
    struct label label = label_of(function);
    json_t *json = json_pack("[o i o i s s s]", text_json(function->name), (int)module_rank,
                             text_json(basename(function->file)), (int)function->line,
                             unless_same(fitted, function->name), unless_same(label.brief, fitted),
                             unless_same(label.least, label.brief));
    free(label.brief);
    free(fitted);
    return allocated(json);
}

static json_t *functions_json(const struct profile *profile, const struct intern_table *functions,
                              const struct palette *palette)
{
    json_t *json = json_array();
    for (uint32_t i = 0; i < intern_count(functions); i++) {
        const uint32_t *index = (const void *)intern_key(functions, i).data;
        const struct profile_function *function = &profile->functions.items[*index];
        json_array_append_new(json, function_json(function, palette->rank[function->module]));
    }
    return json;
}

static json_t *threads_json(const struct profile *profile)
{
    json_t *json = json_array();
    for (size_t i = 0; i < profile->threads.count; i++) {
        const struct profile_thread *thread = &profile->threads.items[i];
        const struct profile_process *process = &profile->processes.items[thread->process];
        json_array_append_new(json,
                              json_pack("{so sI so sI}", "name", text_json(thread->name), "tid",
                                        (json_int_t)thread->tid, "process",
                                        text_json(process->name), "pid", (json_int_t)process->pid));
    }
    return json;
}

json_t *html_about(const struct profile *profile, const struct intern_table *functions,
                   uint32_t bucket_count)
{
    const struct metric_info *metric = metric_info(profile->metric);
    bool is_time = profile->metric == METRIC_TIME;
    struct palette palette = palette_choose(profile);
    /* clang-format off */
    json_t *json = json_pack("{so s{sb sb ss} sb sI si sf so so so}",
        "caption", caption_json(profile),
        "metric", "inBytes", metric->quantity == &quantity_memory, "sampled", metric->sampled,
            "samples", metric->samples,
        "wallClock", profile->wall_clock && is_time,
        "clockSamples", (json_int_t)(is_time ? profile->total.samples + profile->filtered_samples : 0),
        "bucketCount", (int)bucket_count,
        "bucketWidth", (double)profile->bucket_width * 1000,
        "modules", modules_json(profile, &palette),
        "functions", functions_json(profile, functions, &palette),
        "threads", threads_json(profile));
    /* clang-format on */
    palette_free(&palette);
    return allocated(json);
}
