/* Runs the profiled command so that neither it nor its caller notices us standing between them. */
#ifndef DECODER_RECORD_CHILD_H
#define DECODER_RECORD_CHILD_H

#include "decoder/record/signal_monitor.h"

#include <signal.h>

struct child {
    pid_t pid;
    int status;         /* as a shell would give it */
    int fatal_signal;   /* that ended it, or 0 */
    double cpu_seconds; /* with the descendants that it waited for */
    double started_at;  /* in seconds of the monotonic clock */
    double elapsed_seconds;

    /* What we inherited, and hand on. */
    sigset_t mask;
    struct sigaction on_child;
};

/* From here on signals do not end us: they wait to be passed on. */
void child_prepare(struct child *child);

/*
 * The child waits to exec until `before_exec` has returned. False, with a message and a status, if
 * that refuses or the command cannot be run.
 */
bool child_start(struct child *child, char **command, bool (*before_exec)(void *context, pid_t pid),
                 void *context);

/*
 * Passes signals on, and stops when the command is suspended, until it ends. False if it is still
 * running when it is so many seconds old.
 */
bool child_wait(struct child *child, const struct signal_monitor *monitor, double age);

#endif
