/* What the packed block's reader and writer share. doc/format.md specifies the encoding. */
#ifndef FORMAT_PACKED_COLUMNS_H
#define FORMAT_PACKED_COLUMNS_H

#include "format/pack.h"
#include "format/packed.h"

#define PACKED_SIZE_MAX    (4u << 20) /* of all columns, unpacked */
#define PACKED_SAMPLES_MAX (1u << 16)
#define PACKED_FRAMES_MAX  (1u << 20) /* in all distinct stacks together */

/* In their order in the block. Similar values lie together, which is what lets them compress. */
enum column {
    COLUMN_RECORDS, /* every record but the samples, as it came */
    COLUMN_KINDS,   /* each distinct struct sample_kind */
    COLUMN_FRAMES,  /* each distinct frame, ascending, as the step from the one before */
    COLUMN_SHAPES,  /* for each distinct stack: frames dropped from the last one, and added */
    COLUMN_CALLEES, /* for each frame added: its number, less that of its caller's last callee */
    /* The rest have one entry for each sample. */
    COLUMN_KIND,
    COLUMN_ORDINAL, /* less the ordinal that would follow the last */
    COLUMN_VALUE,   /* less the last value of its kind */
    COLUMN_TIME,    /* less expected_time() */
    COLUMN_STACK,
    COLUMN_COUNTS, /* the three fields of SAMPLE_COUNTED, for those that have it; not in 0.1 */
    COLUMN_COUNT
};

/*
 * Predicts a sample's time. On a busy thread, a sample that weighs 10 ms comes 10 ms after the one
 * before. `value` is in nanoseconds, and times are in microseconds.
 */
static inline uint64_t expected_time(uint64_t last_time, uint64_t metric, uint64_t value)
{
    return last_time + (metric == METRIC_TIME ? value / 1000 : 0);
}

#endif
