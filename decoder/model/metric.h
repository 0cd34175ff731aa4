/* What each metric is called, what its values count, and how it gets recorded. */
#ifndef DECODER_MODEL_METRIC_H
#define DECODER_MODEL_METRIC_H

#include "format/record.h"

struct metric_info {
    const char *name;    /* as --metric takes it: "alloc" */
    const char *title;   /* "allocated memory" */
    const char *unit;    /* of a value: "nanoseconds" or "bytes" */
    const char *leaf;    /* what the leaf of a stack is: "function", "class"... */
    const char *samples; /* what one calls its samples: "samples", "pauses"... */
    const char *sample;  /* and one of them */
    const char *how_to_record;
    bool in_bytes;
    bool sampled; /* false if every event is recorded, so that there is no sampling error */
};

const struct metric_info *metric_info(enum metric metric);

/* A short text that is returned by value, so that several can be arguments of one printf. */
struct short_text {
    char text[48];
};

/* A value for people, to three figures: "1.25 s", "310 ms", "48.0 MiB". */
struct short_text metric_format(enum metric metric, double value);

#endif
