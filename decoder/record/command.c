/* prof record: runs a command with libprof preloaded, and a private profd to take its samples. */
#include "decoder/commands.h"
#include "decoder/record/child.h"
#include "decoder/record/collector.h"
#include "decoder/record/executable.h"
#include "decoder/record/installation.h"
#include "decoder/record/jit_names.h"
#include "decoder/record/mono.h"
#include "decoder/record/name_step.h"
#include "decoder/record/perf_trial.h"
#include "decoder/record/summary.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A closed standard stream stays closed for the command, and no file of ours takes its number. */
static void reserve_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
    }
}

static void set_number(const char *variable, unsigned number)
{
    char text[16];
    snprintf(text, sizeof text, "%u", number);
    setenv(variable, text, true);
}

static void prepare_environment(const struct record_options *options,
                                const struct installation *installation, const char *socket)
{
    installation_preload(installation);
    mono_prepare_environment(installation->libraries, options->allocations);
    unsetenv("PROF_OUTPUT");
    setenv("PROF_SOCKET", socket, true);
    set_number("PROF_SOCKET_OWNER", geteuid());
    set_number("PROF_FREQUENCY", options->frequency);
    setenv("PROF_CLOCK", options->wall_clock ? "wall" : "cpu", true);
    setenv("PROF_BINARIES", options->no_names ? "no" : "yes", true);
    setenv("PROF_QUIET", "yes", true);
}

/* libprof keeps off perf events under a seccomp filter, unless it is told that they pass. */
static bool settle_perf_events(void)
{
    enum perf_trial trial = perf_trial_run();
    if (trial == PERF_PASSES_FILTER)
        setenv("PROF_PERF", "always", false);
    return trial != PERF_FAILS_FILTERED;
}

/* Adds what profd cannot know, and says what the recording holds. */
static void finish_profile(const struct output *output, const struct record_options *options,
                           const struct child *child, const char *libraries,
                           const struct mapped_files *files)
{
    struct survey survey;
    survey_read(&survey, output);
    survey_settle(&survey, output, child->cpu_seconds * 1e9);
    summary_explain_missing_samples(output, &survey, options, child);
    summary_explain_missing_agents(output, &survey, libraries);
    jit_names_add(output, &survey);
    if (survey.reader.samples && !options->no_names)
        name_step_run(output, files);
    if (survey.samples && !options->quiet)
        summary_print(output, &survey, options);
    survey_free(&survey);
}

int command_record(int argc, char **argv)
{
    struct record_options options = record_options_parse(argc, argv);
    struct installation installation;
    struct output output;
    struct collector collector;
    struct child child;
    struct mapped_files files = {0};

    reserve_standard_streams();
    installation_find(&installation);
    child_prepare(&child);
    /* A command that cannot run replaces nothing, and is the first thing to tell. */
    if ((executable_exists(options.command[0]) && !output_may_replace(options.output)) ||
        !output_create(&output, options.output))
        return EXIT_FAILURE;
    output_begin_run(&output);
    if (!collector_start(&collector, installation.profd, output.descriptor,
                         mapped_files_open(&files))) {
        output_abandon(&output);
        return EXIT_FAILURE;
    }
    prepare_environment(&options, &installation, collector.socket);
    struct signal_monitor monitor = signal_monitor_start(argv, settle_perf_events());
    if (!child_start(&child, options.command)) {
        collector_stop(&collector);
        signal_monitor_stop(&monitor);
        output_abandon(&output);
        return child.status;
    }
    output_commit(&output);
    mapped_files_start(&files);

    child_wait(&child, &monitor);
    bool stored = collector_stop(&collector) && output_survives(&output);
    mapped_files_stop(&files);
    if (stored && output.regular)
        finish_profile(&output, &options, &child, installation.libraries, &files);
    mapped_files_free(&files);
    signal_monitor_stop(&monitor);
    return child.status || stored ? child.status : EXIT_FAILURE;
}
