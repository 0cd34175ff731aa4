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

static const struct metric_info metrics[METRIC_COUNT] = {
    [METRIC_TIME] = {"time", "sampled time", &quantity_time, "Function", "samples", "sample",
                     "record it with 'prof record -- PROGRAM'", .sampled = true},
    [METRIC_ALLOC] = {"alloc", "allocated memory", &quantity_memory, "Class or function", "samples",
                      "sample",
                      "record it with 'prof record --alloc -- mono APP.exe' or "
                      "'mono --profile=stat:alloc APP.exe'",
                      .sampled = true, .pprof_type = "alloc_space", .pprof_period_type = "space",
                      .pyroscope_name = "memory"},
    [METRIC_JIT] = {"jit", "JIT compilation", &quantity_time, "Method", "compilations",
                    "compilation", BY_MONO_AGENT},
    [METRIC_GC] = {"gc", "garbage collection", &quantity_time, "Pause or function", "pauses",
                   "pause", BY_MONO_AGENT},
};

const struct metric_info *metric_info(enum metric metric)
{
    return &metrics[metric];
}
