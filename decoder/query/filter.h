/* Whether a query's filters admit a process, a thread, a label set or a function. */
#ifndef DECODER_QUERY_FILTER_H
#define DECODER_QUERY_FILTER_H

#include "decoder/query/query.h"

bool filter_admits_process(const struct query *query, const struct profile_process *process);
bool filter_admits_thread(const struct query *query, uint32_t tid, const char *name);
bool filter_admits_flags(const struct query *query, uint32_t flags);

/* Each key that the query names must have one of the values that it names for that key. */
bool filter_admits_labels(const struct query *query, const struct profile *profile,
                          uint32_t label_set);

bool filter_any_matches(const pattern_list *patterns, const char *name);

static inline bool filter_looks_at_processes(const struct query *query)
{
    return query->pids.count || query->services.count;
}

/* Whether there is a filter on a sample's stack, its thread or that thread's labels. */
bool filter_looks_at_stacks_or_threads(const struct query *query);

/* Whether there is a filter on anything but a sample's process and time. */
bool filter_looks_at_samples(const struct query *query);

#endif
