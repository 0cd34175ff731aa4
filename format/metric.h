/* What a sample can measure. To add a metric, add its number here and its row in metric.c. */
#ifndef FORMAT_METRIC_H
#define FORMAT_METRIC_H

#include <stdbool.h>

/* These numbers are written in profiles. */
enum metric {
    METRIC_TIME,   /* nanoseconds of a thread's time */
    METRIC_ALLOC,  /* bytes allocated; in a runtime the leaf names the class */
    METRIC_JIT,    /* nanoseconds spent compiling; the leaf names the method */
    METRIC_GC,     /* nanoseconds of a collector's pause; the leaf names its kind */
    METRIC_LIVE,   /* bytes in use: see format/heap.h */
    METRIC_PEAK,   /* the same at their highest; a reader works it out from the samples of live */
    METRIC_LOCK,   /* nanoseconds of waiting, by the waiter's stack; the leaf is the lock */
    METRIC_HOLDER, /* the same time, by the stack that released the lock */
    METRIC_EXCEPTION, /* exceptions thrown; the leaf names the class */
    METRIC_COUNT
};

/* What a metric's values are an amount of: time, memory or events. */
struct quantity {
    const char *unit;       /* of a value, as pprof names it: "nanoseconds" */
    const char *unit_title; /* "Nanoseconds" */
    const char *json_name;  /* "seconds" */
    unsigned json_divisor;  /* from the unit to that of JSON */
    const char *column;     /* the title of a column of values: "Time" */
    const char *grew;       /* "slower" */
    const char *shrank;     /* "faster" */
    unsigned step;          /* the factor between one of `symbols` and the next */
    const char *symbols[7]; /* units to print, smallest first, and then NULL */
};

extern const struct quantity quantity_time, quantity_memory, quantity_events;

struct metric_info {
    const char *name;  /* as --metric takes it: "alloc" */
    const char *title; /* "allocated memory" */
    const struct quantity *quantity;
    const char *leaf;    /* the title of a column of functions, which says what a leaf can be */
    const char *samples; /* what one calls its samples: "samples", "pauses"... */
    const char *sample;  /* and one of them */
    const char *how_to_record;

    /* The names that other tools look for. NULL means `name`; for time, the clock decides. */
    const char *pprof_type;
    const char *pprof_period_type;
    const char *pprof_period_unit;
    const char *pyroscope_name;

    /* What its samples count beside their value, if anything. */
    const char *counted;      /* in JSON: "objects" */
    const char *count_column; /* "Objects" */
    const char *pprof_count;  /* "alloc_objects" */

    bool sampled;     /* false if every event is recorded, so that there is no sampling error */
    bool has_longest; /* its samples are of waits, and the longest is known */
    bool is_level;    /* its values hold at one moment, and do not add up over time */
};

const struct metric_info *metric_info(enum metric metric);

#endif
