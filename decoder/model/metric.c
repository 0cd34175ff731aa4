#include "decoder/model/metric.h"

#include "common/array.h"

#include <math.h>
#include <stdio.h>

static const struct metric_info metrics[METRIC_COUNT] = {
    [METRIC_TIME] = {.name = "time",
                     .title = "sampled time",
                     .unit = "nanoseconds",
                     .leaf = "function",
                     .samples = "samples",
                     .sample = "sample",
                     .how_to_record = "record it with 'prof record -- PROGRAM'",
                     .sampled = true},
    [METRIC_ALLOC] = {.name = "alloc",
                      .title = "allocated memory",
                      .unit = "bytes",
                      .leaf = "class",
                      .samples = "samples",
                      .sample = "sample",
                      .how_to_record = "record it with 'prof record --alloc -- mono APP.exe' or "
                                       "'mono --profile=stat:alloc APP.exe'",
                      .in_bytes = true,
                      .sampled = true},
    [METRIC_JIT] = {.name = "jit",
                    .title = "JIT compilation",
                    .unit = "nanoseconds",
                    .leaf = "method",
                    .samples = "compilations",
                    .sample = "compilation",
                    .how_to_record = "the Mono agent records it, under 'prof record -- mono "
                                     "APP.exe' or 'mono --profile=stat APP.exe'"},
    [METRIC_GC] = {.name = "gc",
                   .title = "garbage collection",
                   .unit = "nanoseconds",
                   .leaf = "pause",
                   .samples = "pauses",
                   .sample = "pause",
                   .how_to_record = "the Mono agent records it, under 'prof record -- mono "
                                    "APP.exe' or 'mono --profile=stat APP.exe'"},
};

const struct metric_info *metric_info(enum metric metric)
{
    return &metrics[metric];
}

struct short_text metric_format(enum metric metric, double value)
{
    static const char *const byte_units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    static const char *const time_units[] = {"ns", "us", "ms", "s"};
    bool in_bytes = metrics[metric].in_bytes;
    size_t unit_count = in_bytes ? COUNT_OF(byte_units) : COUNT_OF(time_units);

    size_t unit = 0;
    for (; fabs(value) >= 999.5 && unit + 1 < unit_count; unit++)
        value /= in_bytes ? 1024 : 1000;
    int decimals = !unit || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    const char *name = in_bytes ? byte_units[unit] : value ? time_units[unit] : "s";

    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, value, name);
    return result;
}
