/*
 * The agent's entry point: it starts libprof or joins it, and subscribes to Mono's events. Mono
 * supplies names and libprof takes the samples; nothing of Mono's ever runs in a signal handler.
 */
#include "libprof/companion.h"
#include "libprof/mono/allocations.h"
#include "libprof/mono/code_memory.h"
#include "libprof/mono/entry.h"
#include "libprof/mono/exceptions.h"
#include "libprof/mono/gc_pauses.h"
#include "libprof/mono/jit_time.h"
#include "libprof/mono/methods.h"
#include "libprof/mono/monitors.h"
#include "libprof/mono/options.h"
#include "libprof/mono/stubs.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_OUTPUT "prof.data"

/* Options win over variables, so libprof must not start before they have been read. */
const int prof_no_autostart = 1;

static bool is_set(const char *variable)
{
    const char *value = secure_getenv(variable);
    return value && *value;
}

static void report_overridden(const struct prof_options *asked, const struct prof_stats *running)
{
    bool other_clock = asked->clock && asked->clock != running->clock;
    bool other_rate = asked->frequency && asked->frequency != running->frequency;
    bool other_depth = asked->max_frames && asked->max_frames != running->max_frames;
    const char *sample = asked->clock == PROF_CLOCK_WALL ? ", sample-real" : ", sample";
    char list[80];
    snprintf(list, sizeof list, "%s%s%s%s%s", asked->output ? ", output" : "",
             asked->socket ? ", socket" : "", other_clock || other_rate ? sample : "",
             other_depth ? ", maxframes" : "", asked->service ? ", service" : "");
    if (*list)
        fprintf(stderr, "prof: this process is already being sampled, which overrides: %s\n",
                list + strlen(", "));
}

static bool start_or_join(struct prof_options options)
{
    struct prof_stats stats = {.size = sizeof stats};
    if (prof_stats(&stats) == 0 && stats.running) {
        report_overridden(&options, &stats);
        return true;
    }
    bool by_default =
        !options.output && !options.socket && !is_set("PROF_OUTPUT") && !is_set("PROF_SOCKET");
    if (by_default)
        options.output = DEFAULT_OUTPUT;
    int error = prof_start(&options);
    if (error && error != -EALREADY) {
        fprintf(stderr, "prof: running without a profile: %s\n", strerror(-error));
        return false;
    }
    if (by_default && !error)
        fputs("prof: writing " DEFAULT_OUTPUT "; read it with `prof report`\n", stderr);
    return true;
}

static void on_thread_started(MonoProfiler *unused, uintptr_t thread)
{
    (void)unused;
    if (pthread_equal(thread, pthread_self()))
        prof_thread_register();
}

/* A thread that another one names keeps the kernel's name, which Mono sets as well. */
static void on_thread_name(MonoProfiler *unused, uintptr_t thread, const char *name)
{
    (void)unused;
    if (name && pthread_equal(thread, pthread_self()))
        prof_thread_name(name);
}

static MonoProfilerHandle subscribe(void)
{
    MonoProfilerHandle profiler = mono_profiler_create(NULL);
    mono_profiler_set_thread_started_callback(profiler, on_thread_started);
    mono_profiler_set_thread_name_callback(profiler, on_thread_name);
    code_memory_watch(profiler);
    stubs_watch(profiler);
    methods_watch(profiler);
    jit_time_watch(profiler);
    gc_pauses_watch(profiler);
    exceptions_watch(profiler);
    return profiler;
}

/* It is called twice where `prof record` and the user both ask for the agent. */
static void apply(const struct agent_options *options)
{
    static MonoProfilerHandle profiler;
    static uint32_t metrics =
        1 << PROF_METRIC_JIT | 1 << PROF_METRIC_GC | 1 << PROF_METRIC_EXCEPTION;
    if (!start_or_join(options->sampling))
        return;
    if (!profiler)
        profiler = subscribe();
    if (options->alloc_interval) {
        if (allocations_watch(profiler, options->alloc_interval))
            metrics |= HEAP_METRICS;
        else
            fputs("prof: ignoring alloc, since the runtime has already started\n", stderr);
    }
    if (options->locks) {
        monitors_watch(profiler);
        metrics |= LOCK_METRICS;
    }
    prof_runtime_declare("mono", metrics);
}

void mono_profiler_init_stat(const char *description)
{
    char *copy = strdup(description);
    if (!copy)
        return;
    struct agent_options options = agent_options_parse(copy, stderr);
    if (options.help) {
        fputs(agent_help, stdout);
        exit(EXIT_SUCCESS);
    }
    apply(&options);
    free(copy);
}
