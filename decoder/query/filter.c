#include "decoder/query/filter.h"

#include <fnmatch.h>
#include <stdio.h>

/* The exact test is for names like "worker[1]", which do not match themselves as patterns. */
static bool name_matches(const char *pattern, const char *name)
{
    return !strcmp(pattern, name) || !fnmatch(pattern, name, 0);
}

static bool any_name_matches(const text_list *patterns, const char *name)
{
    for (size_t i = 0; i < patterns->count; i++) {
        if (name_matches(patterns->items[i], name))
            return true;
    }
    return false;
}

bool filter_admits_process(const struct query *query, const struct profile_process *process)
{
    bool has_pid = !query->pids.count;
    for (size_t i = 0; i < query->pids.count; i++)
        has_pid |= query->pids.items[i] == process->pid;
    return has_pid &&
           (!query->services.count || any_name_matches(&query->services, process->service));
}

bool filter_admits_thread(const struct query *query, uint32_t tid, const char *name)
{
    char number[16];
    snprintf(number, sizeof number, "%u", tid);
    for (size_t i = 0; i < query->threads.count; i++) {
        if (!strcmp(query->threads.items[i], number))
            return true;
    }
    return !query->threads.count || any_name_matches(&query->threads, name);
}

bool filter_admits_flags(const struct query *query, uint32_t flags)
{
    return !(flags & SAMPLE_OFF_CPU ? query->only_on_cpu : query->only_off_cpu);
}

static bool set_has(const struct profile *profile, uint32_t label_set, const char *pair)
{
    struct profile_label_set set = profile->label_sets.items[label_set];
    size_t key_size = strcspn(pair, "=");
    for (uint32_t i = set.first; i < set.first + set.count; i++) {
        const struct profile_label *label = &profile->labels.items[i];
        if (strlen(label->key) == key_size && !strncmp(label->key, pair, key_size))
            return name_matches(pair + key_size + 1, label->value);
    }
    return false;
}

bool filter_admits_labels(const struct query *query, const struct profile *profile,
                          uint32_t label_set)
{
    const text_list *pairs = &query->labels;
    for (size_t i = 0; i < pairs->count; i++) {
        size_t through_sign = strcspn(pairs->items[i], "=") + 1;
        bool found = false;
        for (size_t other = 0; other < pairs->count && !found; other++)
            found = !strncmp(pairs->items[i], pairs->items[other], through_sign) &&
                    set_has(profile, label_set, pairs->items[other]);
        if (!found)
            return false;
    }
    return true;
}

bool filter_any_matches(const pattern_list *patterns, const char *name)
{
    for (size_t i = 0; i < patterns->count; i++) {
        const struct pattern *pattern = &patterns->items[i];
        if (!strcmp(pattern->text, name) || !regexec(pattern->regex, name, 0, NULL, 0))
            return true;
    }
    return false;
}

bool filter_looks_at_stacks_or_threads(const struct query *query)
{
    return query->threads.count || query->labels.count || query->focus.count || query->ignore.count;
}

bool filter_looks_at_samples(const struct query *query)
{
    return filter_looks_at_stacks_or_threads(query) || query->only_on_cpu || query->only_off_cpu;
}
