#include "decoder/record/mono.h"

#include "decoder/model/remarks.h"

#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define OPTIONS_VARIABLE "MONO_ENV_OPTIONS"
#define UNNAMED          NOTE_ON_MONO ", so its methods have no names: "

/* `mono --version` and the like end before any profiler is loaded, and miss nothing. */
#define STARTUP_NANOSECONDS 15000000

static bool has_agent(const char *libraries)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/libmono-profiler-stat.so", libraries);
    return access(path, R_OK) == 0;
}

void mono_prepare_environment(const char *libraries, const struct record_options *asked)
{
    if (!has_agent(libraries))
        return;
    char ours[48] = "";
    if (asked->allocations)
        snprintf(ours, sizeof ours, asked->alloc_interval ? ",alloc=%u" : ",alloc",
                 asked->alloc_interval);
    if (asked->locks)
        snprintf(strchr(ours, '\0'), sizeof ",locks", ",locks");
    if (*ours)
        *ours = ':';
    /* Ours goes first, where an option of the user's cannot take it for its argument. */
    const char *theirs = getenv(OPTIONS_VARIABLE);
    char *options;
    if (asprintf(&options, "--profile=stat%s%s%s", ours, theirs ? " " : "", theirs ? theirs : "") <
            0 ||
        setenv(OPTIONS_VARIABLE, options, 1))
        err(EXIT_FAILURE, "cannot set " OPTIONS_VARIABLE);
    free(options);
}

const char *mono_explain_missing_agent(const char *libraries, const struct survey *survey,
                                       const struct surveyed_stream *stream)
{
    if (*stream->recorded->process.runtime || stream->cpu_nanoseconds < STARTUP_NANOSECONDS)
        return NULL;
    bool embedded = survey_has_binary(survey, stream, "libmono?(sgen|boehm|bdwgc)-2.0.so*");
    if (!embedded && !survey_has_binary(survey, stream, "mono?(-sgen|-boehm)"))
        return NULL;
    if (!has_agent(libraries))
        return UNNAMED "this prof was built without it; install libmono-2.0-dev and build again";
    if (embedded)
        return UNNAMED "it embeds the runtime, which then ignores " OPTIONS_VARIABLE
                       "; have it call mono_profiler_load(\"stat\") before mono_jit_init";
    return UNNAMED "something replaced " OPTIONS_VARIABLE " on the way, unless a message above "
                   "says otherwise; add --profile=stat where mono is started";
}
