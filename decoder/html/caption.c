#include "decoder/html/caption.h"

#include "decoder/model/figures.h"
#include "decoder/model/remarks.h"
#include "decoder/query/times.h"

#include <stdlib.h>

#define TEXT(caption, ...) string_pool_format(&(caption)->strings, __VA_ARGS__)

static const char *with_commas(struct caption *caption, uint64_t count)
{
    return TEXT(caption, "%s", figure_count(count).text);
}

/* A store is named for its services, and for the one that ran most: waiting does not count. */
static const char *title_of_store(struct caption *caption, const struct profile *profile)
{
    struct intern_table services = {0};
    ARRAY(uint64_t) running = {0};
    const char *busiest = "Profile";
    uint64_t most = 0;
    for (size_t i = 0; i < profile->threads.count; i++) {
        const struct profile_thread *thread = &profile->threads.items[i];
        const char *service = profile->processes.items[thread->process].service;
        uint32_t number = intern(&services, service, strlen(service));
        if (number >= running.count)
            ARRAY_PUSH(&running, 0);
        running.items[number] += thread->weight.value - thread->parts.of[PART_OFF_CPU];
        if (running.items[number] >= most) {
            most = running.items[number];
            busiest = service;
        }
    }
    size_t count = running.count;
    free(running.items);
    intern_free(&services);
    if (count < 2)
        return busiest;
    return TEXT(caption, "%s and %s", busiest, figure_counted(count - 1, "other service").text);
}

static const char *title_of(struct caption *caption, const struct profile *profile)
{
    if (profile->from_store)
        return title_of_store(caption, profile);
    const struct profile_process *heaviest = NULL;
    for (size_t i = 0; i < profile->processes.count; i++)
        if (!heaviest || profile->processes.items[i].weight.value > heaviest->weight.value)
            heaviest = &profile->processes.items[i];
    if (!heaviest || !*heaviest->name)
        return "Profile";

    size_t others = 0;
    for (size_t i = 0; i < profile->processes.count; i++)
        others += profile->processes.items[i].weight.samples > 0;
    others -= heaviest->weight.samples > 0;
    if (!others)
        return heaviest->name;
    return TEXT(caption, "%s and %s", heaviest->name, figure_counted(others, "other process").text);
}

static const char *subtitle_of(struct caption *caption, const struct profile *profile)
{
    if (!profile->total.samples)
        return "";
    if (metric_info(profile->metric)->is_level)
        return TEXT(caption, "At %s", time_format(profile->last_time).text);
    double span = (double)(profile->last_time - profile->first_time) * 1000;
    if (span >= 600e9)
        return TEXT(caption, "%s to %s", time_format(profile->first_time).text,
                    time_format(profile->last_time).text);
    return TEXT(caption, "%s, for %s", time_format(profile->first_time).text,
                metric_format(METRIC_TIME, span).text);
}

static void add_fact(struct caption *caption, const char *value, const char *label)
{
    ARRAY_PUSH(&caption->facts, ((struct caption_fact){value, label}));
}

static void add_value(struct caption *caption, enum metric metric, uint64_t value,
                      const char *label)
{
    add_fact(caption, TEXT(caption, "%s", metric_format(metric, value).text), label);
}

static void add_facts(struct caption *caption, const struct profile *profile)
{
    const struct metric_info *metric = metric_info(profile->metric);
    const struct weight *total = &profile->total;
    bool is_time = profile->metric == METRIC_TIME;
    const char *clock = profile->wall_clock ? "wall-clock time" : "CPU time";
    add_value(caption, profile->metric, total->value, is_time ? clock : metric->title);
    if (is_time && profile->wall_clock) {
        add_value(caption, METRIC_TIME, total->value - profile->off_cpu.value, "on CPU");
        add_value(caption, METRIC_TIME, profile->off_cpu.value, "off CPU");
    }

    const char *samples = total->samples == 1 ? metric->sample : metric->samples;
    /* The rate of waiting threads is worked out from their squares, which thinning changes. */
    if (figure_rate(profile) && !(profile->thinned && profile->off_cpu.value))
        samples = TEXT(caption, "%s at %.0f Hz", samples, figure_rate(profile));
    add_fact(caption, with_commas(caption, total->samples), samples);

    struct short_text complete = figure_share(profile->walks[WALK_COMPLETE], total->samples);
    if (total->samples)
        add_fact(caption, TEXT(caption, "%s", complete.text), "complete stacks");

    const struct losses *losses = &profile->losses;
    bool has_gap = is_time && losses_have_gap(losses);
    if (has_gap)
        add_fact(caption,
                 TEXT(caption, "%s of %s", metric_format(METRIC_TIME, losses->seen).text,
                      metric_format(METRIC_TIME, losses->seen + losses_uncovered(losses)).text),
                 "CPU time seen");

    /* When something is missing that cannot be counted in samples, "0 lost" would mislead. */
    uint64_t lost = losses_lost_samples(losses);
    if (lost || (!caption->losses.count && !has_gap && losses_input_is_complete(losses) &&
                 !losses_have_dormant_process(losses)))
        add_fact(caption, with_commas(caption, lost), lost == 1 ? "sample lost" : "samples lost");
}

static void add_remarks(struct caption *caption, const struct profile *profile)
{
    /* Through a copy, the sentences go into the caption's strings and not the profile's. */
    struct profile copy = *profile;
    copy.strings = caption->strings;
    remark_list remarks = remarks_on(&copy);
    caption->strings = copy.strings;
    for (size_t i = 0; i < remarks.count; i++) {
        bool is_loss = remarks.items[i].kind == REMARK_LOSS;
        sentence_list *sentences = is_loss ? &caption->losses : &caption->notes;
        ARRAY_PUSH(sentences, remarks.items[i].text);
    }
    free(remarks.items);
    if (profile->filtered_samples)
        ARRAY_PUSH(&caption->notes, TEXT(caption, "Filters left out %s %s.",
                                         with_commas(caption, profile->filtered_samples),
                                         metric_info(profile->metric)->samples));
}

struct caption caption_compose(const struct profile *profile)
{
    struct caption caption = {0};
    caption.title = title_of(&caption, profile);
    caption.subtitle = subtitle_of(&caption, profile);
    caption.why_empty = profile->why_empty;
    add_remarks(&caption, profile);
    add_facts(&caption, profile);
    return caption;
}

void caption_free(struct caption *caption)
{
    free(caption->facts.items);
    free(caption->losses.items);
    free(caption->notes.items);
    string_pool_free(&caption->strings);
}
