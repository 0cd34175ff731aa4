/* prof record -p and -a: samples running processes from outside, until told to stop. */
#include "decoder/record/perf_trial.h"
#include "decoder/record/recording.h"
#include "decoder/text/progress.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define PROGRESS_INTERVAL_MS 200

/* Signals that were ignored, as under nohup, stay so. */
static int catch_ending_signals(void)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t ending, held;
    sigemptyset(&ending);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        if (numbers[i] != SIGHUP ||
            (!sigaction(numbers[i], NULL, &action) && action.sa_handler != SIG_IGN))
            sigaddset(&ending, numbers[i]);
    }
    held = ending;
    sigaddset(&held, SIGCHLD);
    sigaddset(&held, SIGPIPE);
    sigaddset(&held, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &held, NULL);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the kernel would discard exit statuses */
    return signalfd(-1, &ending, SFD_CLOEXEC);
}

static bool add_targets(const struct recording *recording)
{
    const struct record_options *options = &recording->options;
    if (options->every_process)
        return outside_add_machine(recording->outside);
    for (size_t i = 0; i < options->pids.count; i++) {
        if (!outside_add_process(recording->outside, options->pids.items[i]))
            return false;
    }
    outside_note_older_children(recording->outside);
    return true;
}

static void show_progress(const struct recording *recording)
{
    struct outside_progress so_far = outside_progress(recording->outside);
    char limit[32] = "";
    if (recording->options.duration)
        snprintf(limit, sizeof limit, " of %g", recording->options.duration);
    if (so_far.seconds < 0)
        progress_show("Recording starts in %.0f s", 0.5 - so_far.seconds);
    else
        progress_show("Recording: %.1f%s s, %ju samples (Ctrl-C ends it)", so_far.seconds, limit,
                      (uintmax_t)so_far.samples);
}

int record_running_processes(struct recording *recording)
{
    int signals = catch_ending_signals();
    recording_make_outside(recording, OUTSIDE_ALL_GIVEN, recording->options.wall_clock,
                           perf_trial_run() == PERF_FAILS_FILTERED);
    if (!add_targets(recording) || !output_may_replace(recording->options.output) ||
        !recording_open(recording)) {
        outside_free(recording->outside);
        return EXIT_FAILURE;
    }
    bool began = recording_begin(recording);
    struct pollfd ends[] = {{signals, POLLIN, 0},
                            {outside_end_descriptor(recording->outside), POLLIN, 0}};
    int patience = isatty(STDERR_FILENO) ? PROGRESS_INTERVAL_MS : -1;
    while (began && poll(ends, COUNT_OF(ends), patience) <= 0)
        show_progress(recording);
    progress_clear();
    return recording_finish(recording, NULL) && began ? EXIT_SUCCESS : EXIT_FAILURE;
}
