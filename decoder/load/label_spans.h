/* Measures for how long some labels were in use, so that two versions can be compared as rates. */
#ifndef DECODER_LOAD_LABEL_SPANS_H
#define DECODER_LOAD_LABEL_SPANS_H

#include "decoder/query/query.h"
#include "decoder/samples/streams.h"

/* From the first sample to the last, for each label set of each stream. Starts as all zeros. */
struct label_spans {
    struct intern_table index;
    ARRAY(struct time_span) spans;
};

void label_spans_add(struct label_spans *spans, uint32_t stream, const struct sample *sample);

/*
 * The microseconds from the first sample that the query's processes and labels admit to the last,
 * less any long time in which no process had those labels, as after a rollback. It frees `spans`.
 */
uint64_t label_spans_finish(struct label_spans *spans, struct streams *streams,
                            const struct query *query);

#endif
