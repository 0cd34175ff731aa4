#include "decoder/load/why_empty.h"

#include "decoder/query/filter.h"
#include "decoder/query/times.h"

#include <inttypes.h>

#define CHOICES_SHOWN 8

/* The first few values that a filter could have had. */
struct choices {
    struct string_pool *strings;
    const char *names[CHOICES_SHOWN];
    size_t count;
    bool more;
    bool matched;
};

static void offer(struct choices *choices, const char *name, bool matches)
{
    choices->matched |= matches;
    for (size_t i = 0; i < choices->count; i++) {
        if (choices->names[i] == name)
            return;
    }
    if (choices->count < CHOICES_SHOWN)
        choices->names[choices->count++] = name;
    else
        choices->more = true;
}

/* NULL if one of the choices matched. */
static const char *no_match(const struct choices *choices, const char *option)
{
    if (choices->matched)
        return NULL;
    const char *list = choices->count ? choices->names[0] : "none";
    for (size_t i = 1; i < choices->count; i++)
        list = string_pool_format(choices->strings, "%s, %s", list, choices->names[i]);
    return string_pool_format(choices->strings, "Nothing matches %s. The input has: %s%s.", option,
                              list, choices->more ? " and more" : "");
}

static const char *unmatched_filter(struct profile *profile, const struct query *query,
                                    const struct streams *streams)
{
    struct string_pool *strings = &profile->strings;
    struct choices processes = {.strings = strings};
    struct choices threads = {.strings = strings};
    struct choices labels = {.strings = strings, .matched = !query->labels.count};
    for (size_t i = 0; i < streams->streams.count; i++) {
        const struct profile_process *process = &streams->streams.items[i].process;
        const char *name = process->service;
        if (query->pids.count)
            name = string_pool_format(strings, "%u (%s)", process->pid, name);
        if (streams->streams.items[i].has_process)
            offer(&processes, name, filter_admits_process(query, process));
    }
    for (size_t i = 0; i < streams->threads.count; i++) {
        const struct stream_thread *thread = &streams->threads.items[i];
        if (thread->name)
            offer(&threads, thread->name, filter_admits_thread(query, thread->tid, thread->name));
    }
    for (size_t i = 0; i < profile->label_sets.count; i++)
        labels.matched |= filter_admits_labels(query, profile, i);
    for (size_t i = 0; i < profile->labels.count && !labels.more; i++) {
        const struct profile_label *label = &profile->labels.items[i];
        offer(&labels, string_pool_format(strings, "%s=%s", label->key, label->value), false);
    }

    const char *reason = no_match(&processes, query->pids.count ? "--pid" : "--service");
    reason = reason ? reason : no_match(&threads, "--thread");
    return reason ? reason : no_match(&labels, "--label");
}

static const char *empty_window(struct string_pool *strings, const struct query *query,
                                const struct sample_reader *reader)
{
    const char *reason =
        string_pool_format(strings, "No samples were taken between %s and %s.",
                           query->since ? time_format(query->since).text : "the beginning",
                           query->until ? time_format(query->until).text : "now");
    if (!reader->first_time)
        return reason;
    return string_pool_format(strings, "%s The samples that were read run from %s to %s.", reason,
                              time_format(reader->first_time).text,
                              time_format(reader->last_time).text);
}

const char *why_empty_explain(struct profile *profile, const struct query *query,
                              const struct sample_reader *reader)
{
    struct string_pool *strings = &profile->strings;
    const struct metric_info *metric = metric_info(query->metric);
    const char *reason;
    if (profile->omitted_waits) {
        reason = "There are only waits, which are left out here; --wall shows them.";
    } else if (profile->filtered_samples) {
        reason = unmatched_filter(profile, query, &reader->streams);
        if (!reason && query->only_off_cpu)
            reason = "The filters leave no samples. Only 'prof record --wall' samples off the CPU.";
        else if (!reason)
            reason = string_pool_format(strings, "The filters leave none of the %" PRIu64 " %s.",
                                        profile->filtered_samples, metric->samples);
    } else if ((query->since || query->until) && !reader->samples) {
        reason = empty_window(strings, query, reader);
    } else if (query->metric != METRIC_TIME) {
        reason = string_pool_format(strings, "There %s no %s while the program was sampled.",
                                    metric->quantity == &quantity_events ? "were" : "was",
                                    metric->title);
    } else if (losses_lost_samples(&profile->losses) || losses_damaged_blocks(&profile->losses)) {
        reason = "There are no samples: any that were taken are lost.";
    } else if (profile->losses.counters[COUNTER_PAUSED_NANOSECONDS]) {
        reason = "There are no samples: sampling was paused while the program worked.";
    } else if (!profile->processes.count) {
        reason = "There are no samples: no process has reported. A statically linked or set-uid "
                 "program does not load libprof.";
    } else {
        reason = "There are no samples: the program used too little CPU time. Give it more work, "
                 "sample faster with 'prof record -F 10000', or see where it waits with "
                 "'prof record --wall'.";
    }
    return string_pool_text(strings, reason);
}
