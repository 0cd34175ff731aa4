/* Writes a value of a metric for people. */
#ifndef DECODER_MODEL_METRIC_H
#define DECODER_MODEL_METRIC_H

#include "format/record.h"

/* A short text that is returned by value, so that several can be arguments of one printf. */
struct short_text {
    char text[48];
};

/* A value for people, to three figures: "1.25 s", "310 ms", "48.0 MiB". */
struct short_text metric_format(enum metric metric, double value);

#endif
