#include "format/metric.h"

const struct quantity quantity_time = {
    .unit = "nanoseconds",
    .unit_title = "Nanoseconds",
    .json_name = "seconds",
    .json_divisor = 1000000000,
    .column = "Time",
    .grew = "slower",
    .shrank = "faster",
    .step = 1000,
    .symbols = {"ns", "us", "ms", "s"},
};
const struct quantity quantity_memory = {
    .unit = "bytes",
    .unit_title = "Bytes",
    .json_name = "bytes",
    .json_divisor = 1,
    .column = "Size",
    .grew = "more",
    .shrank = "less",
    .step = 1024,
    .symbols = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"},
};
const struct quantity quantity_events = {
    .unit = "count",
    .unit_title = "Count",
    .json_name = "count",
    .json_divisor = 1,
    .column = "Count",
    .grew = "more",
    .shrank = "fewer",
    .step = 1000,
    .symbols = {""},
};

#define BY_MONO_AGENT                                                                              \
    "the Mono agent records it, under 'prof record -- mono APP.exe' or "                           \
    "'mono --profile=stat APP.exe'"

#define MEMORY                                                                                     \
    &quantity_memory, "Class or function", "samples", "sample",                                    \
        "record it with 'prof record --alloc -- PROGRAM'",                                         \
        .sampled = true, .pprof_period_type = "space", .pyroscope_name = "memory",                 \
        .counted = "objects", .count_column = "Objects"

/* Go's names: it calls the waiters' profile "block", and the holders' "mutex". */
#define WAITING                                                                                    \
    &quantity_time, "Lock or function", "samples", "sample",                                       \
        "record it with 'prof record --locks -- PROGRAM'",                                         \
        .pprof_type = "delay", .pprof_period_type = "contentions", .pprof_period_unit = "count",   \
        .pprof_count = "contentions"

static const struct metric_info metrics[METRIC_COUNT] = {
    [METRIC_TIME] = {"time", "sampled time", &quantity_time, "Function", "samples", "sample",
                     "record it with 'prof record -- PROGRAM'", .sampled = true},
    [METRIC_ALLOC] = {"alloc", "allocated memory", MEMORY, .pprof_type = "alloc_space",
                      .pprof_count = "alloc_objects"},
    [METRIC_LIVE] = {"live", "live memory", MEMORY, .pprof_type = "inuse_space",
                     .pprof_count = "inuse_objects", .is_level = true},
    [METRIC_PEAK] = {"peak", "peak memory", MEMORY, .pprof_type = "inuse_space",
                     .pprof_count = "inuse_objects", .is_level = true},
    [METRIC_LOCK] = {"lock", "waiting for locks", WAITING, .pyroscope_name = "block",
                     .count_column = "Waits", .counted = "waits", .has_longest = true},
    [METRIC_HOLDER] = {"holder", "waiting for lock holders", WAITING, .pyroscope_name = "mutex",
                       .count_column = "Holds", .counted = "holds"},
    [METRIC_EXCEPTION] = {"exception", "exceptions", &quantity_events, "Class or function",
                          "samples", "sample", BY_MONO_AGENT, .pprof_type = "exceptions"},
    [METRIC_JIT] = {"jit", "JIT compilation", &quantity_time, "Method", "compilations",
                    "compilation", BY_MONO_AGENT, .sampled = false},
    [METRIC_GC] = {"gc", "garbage collection", &quantity_time, "Pause or function", "pauses",
                   "pause", BY_MONO_AGENT, .sampled = false},
};

const struct metric_info *metric_info(enum metric metric)
{
    return &metrics[metric];
}
