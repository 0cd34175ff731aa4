#include "decoder/load/label_spans.h"

#include "decoder/load/label_sets.h"
#include "decoder/query/filter.h"

#include <stdlib.h>
#include <sys/param.h>

/* A shorter break, as a share of the whole, is the pause between two short-lived processes. */
#define LONG_BREAK_SHARE 0.1

void label_spans_add(struct label_spans *spans, uint32_t stream, const struct sample *sample)
{
    uint64_t key[] = {stream, sample->labels};
    uint32_t number = intern(&spans->index, key, sizeof key);
    if (number == spans->spans.count)
        ARRAY_EXTEND(&spans->spans, 1);
    time_span_stretch(&spans->spans.items[number], sample->time);
}

/* Moves the admitted spans to the front, and counts them. */
static size_t keep_admitted(struct label_spans *spans, struct streams *streams,
                            const struct query *query)
{
    struct profile *labels = allocated(calloc(1, sizeof *labels));
    uint32_t *sets = label_sets_enter(labels, streams);
    size_t count = 0;
    for (size_t i = 0; i < spans->spans.count; i++) {
        const uint64_t *key = (const void *)intern_key(&spans->index, i).data;
        uint32_t number = streams_label_set(streams, key[0], key[1]);
        if (filter_admits_process(query, &streams->streams.items[key[0]].process) &&
            filter_admits_labels(query, labels, sets[streams->label_sets.items[number]]))
            spans->spans.items[count++] = spans->spans.items[i];
    }
    free(sets);
    profile_free(labels);
    return count;
}

static int earliest_first(const void *left, const void *right)
{
    const struct time_span *a = left, *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

uint64_t label_spans_finish(struct label_spans *spans, struct streams *streams,
                            const struct query *query)
{
    size_t count = keep_admitted(spans, streams, query);
    const struct time_span *sorted = spans->spans.items;
    uint64_t period = 0;
    if (count) {
        qsort(spans->spans.items, count, sizeof *sorted, earliest_first);
        for (size_t i = 0; i < count; i++)
            period = MAX(period, sorted[i].last - sorted->first);
    }
    double long_break = LONG_BREAK_SHARE * (double)period;
    for (size_t i = 1, latest = 0; i < count; i++) {
        uint64_t pause = sorted[i].first - MIN(sorted[i].first, sorted[latest].last);
        period -= (double)pause > long_break ? pause : 0;
        latest = sorted[i].last > sorted[latest].last ? i : latest;
    }
    free(spans->spans.items);
    intern_free(&spans->index);
    return period;
}
