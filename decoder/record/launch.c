/* prof record -- COMMAND: runs it with libprof preloaded, and the outside sampler for the rest. */
#include "decoder/record/executable.h"
#include "decoder/record/mono.h"
#include "decoder/record/perf_trial.h"
#include "decoder/record/recording.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

static void set_number(const char *variable, unsigned number)
{
    char text[16];
    snprintf(text, sizeof text, "%u", number);
    setenv(variable, text, true);
}

/* libprof stays paused outside these times, which are in microseconds since 1970. */
static void set_window(const struct record_options *options)
{
    struct timeval now;
    gettimeofday(&now, NULL);
    double from = (double)now.tv_sec * 1e6 + (double)now.tv_usec + options->delay * 1e6;
    char text[64];
    snprintf(text, sizeof text, "%.0f,%.0f", options->delay ? from : 0,
             options->duration ? from + options->duration * 1e6 : 0);
    if (options->delay || options->duration)
        setenv("PROF_WINDOW", text, true);
    else
        unsetenv("PROF_WINDOW");
}

static void prepare_environment(const struct recording *recording, bool waits_inside)
{
    const struct record_options *options = &recording->options;
    const struct installation *installation = &recording->installation;
    set_window(options);
    if (!executable_needs_musl(options->command[0])) {
        installation_preload(installation);
        if (options->locks)
            installation_preload_wrappers(installation, "libprof-locks.so");
        if (options->allocations)
            installation_preload_wrappers(installation, "libprof-alloc.so");
    }
    if (options->alloc_interval)
        set_number("PROF_ALLOC_INTERVAL", options->alloc_interval);
    mono_prepare_environment(installation->libraries, options);
    unsetenv("PROF_OUTPUT");
    setenv("PROF_SOCKET", recording->collector.socket, true);
    set_number("PROF_SOCKET_OWNER", geteuid());
    set_number("PROF_FREQUENCY", options->frequency);
    setenv("PROF_CLOCK", waits_inside ? "wall" : "cpu", true);
    setenv("PROF_BINARIES", options->no_names ? "no" : "yes", true);
    setenv("PROF_QUIET", "yes", true);
}

/*
 * profd is our child as the command will be, so trying to read its waits shows whether we may read
 * the command's.
 */
static void choose_samplers(struct recording *recording, enum perf_trial trial)
{
    const struct record_options *options = &recording->options;
    bool waits_outside =
        options->wall_clock &&
        (options->sampler == SAMPLER_OUTSIDE ||
         (options->sampler == SAMPLER_AUTO && outside_can_read_waits(recording->collector.pid)));
    if (options->sampler != SAMPLER_INSIDE)
        recording_make_outside(recording,
                               options->sampler == SAMPLER_OUTSIDE ? OUTSIDE_ALL_GIVEN
                                                                   : OUTSIDE_WHERE_NEEDED,
                               waits_outside, trial == PERF_FAILS_FILTERED);
    if (options->sampler == SAMPLER_OUTSIDE)
        return;
    if (options->sampler == SAMPLER_AUTO && options->wall_clock && !waits_outside)
        outside_note_waits_inside(recording->outside, recording->collector.pid);
    prepare_environment(recording, options->wall_clock && !waits_outside);
    /* libprof keeps off perf events under a seccomp filter, unless it is told that they pass. */
    if (trial == PERF_PASSES_FILTER)
        setenv("PROF_PERF", "always", false);
}

static bool before_exec(void *context, pid_t pid)
{
    const struct recording *recording = context;
    return !recording->outside ||
           outside_add_command(recording->outside, pid,
                               executable_obstacle(recording->options.command[0]));
}

int record_command(struct recording *recording, char **argv)
{
    const struct record_options *options = &recording->options;
    struct child child;
    child_prepare(&child);
    /* If the command is missing, that is the error to report: no file would be replaced. */
    if ((executable_exists(options->command[0]) && !output_may_replace(options->output)) ||
        !recording_open(recording))
        return EXIT_FAILURE;
    enum perf_trial trial = perf_trial_run();
    struct signal_monitor monitor = signal_monitor_start(argv, trial != PERF_FAILS_FILTERED);
    choose_samplers(recording, trial);
    if (!child_start(&child, options->command, before_exec, recording)) {
        recording_abandon(recording);
        signal_monitor_stop(&monitor);
        return child.status;
    }
    bool began = recording_begin(recording);

    bool has_ended = child_wait(&child, &monitor,
                                options->duration ? options->delay + options->duration : INFINITY);
    bool stored = recording_finish(recording, has_ended && !options->delay ? &child : NULL);
    if (!has_ended)
        child_wait(&child, &monitor, INFINITY);
    signal_monitor_stop(&monitor);
    return child.status || (began && stored) ? child.status : EXIT_FAILURE;
}
