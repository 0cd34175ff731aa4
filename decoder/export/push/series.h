/* The labels that name a series in Pyroscope, within the server's rules for them. */
#ifndef DECODER_EXPORT_PUSH_SERIES_H
#define DECODER_EXPORT_PUSH_SERIES_H

#include "decoder/export/protobuf.h"
#include "decoder/query/query.h"

#define SERIES_LABELS_MAX 30
#define SERIES_TAGS_MAX   (SERIES_LABELS_MAX - 3) /* beside __name__, service_name and host */

struct series_options {
    text_list tags;           /* KEY=VALUE, for every series */
    text_list dropped_labels; /* keys */
    bool omits_counts; /* the server makes a series of each value: send only the metric's own */
};

/* Adds the labels of a RawProfileSeries. False if some did not fit in SERIES_LABELS_MAX. */
bool series_put_labels(protobuf *series, const struct series_options *options,
                       const struct profile *profile, const struct profile_process *process,
                       uint32_t label_set);

#endif
