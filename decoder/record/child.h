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
    double elapsed_seconds;

    /* What we inherited, and hand on. */
    sigset_t mask;
    struct sigaction on_child;
};

/* From here on signals do not end us: they wait to be passed on. */
void child_prepare(struct child *child);

/* False, with a message and a status of 126 or 127, if the command cannot be run. */
bool child_start(struct child *child, char **command);

/* Passes signals on, and stops when the command is suspended, until it ends. */
void child_wait(struct child *child, const struct signal_monitor *monitor);

#endif
