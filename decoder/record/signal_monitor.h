/*
 * An idle process in our process group. siginfo does not say whether a signal was sent to us alone
 * or to the whole group. If the monitor got it too, it went to the group, so the command has had it
 * already.
 */
#ifndef DECODER_RECORD_SIGNAL_MONITOR_H
#define DECODER_RECORD_SIGNAL_MONITOR_H

#include <stdbool.h>
#include <sys/types.h>

struct signal_monitor {
    pid_t pid; /* negative if it could not start; it then sees nothing */
    int socket;
};

/*
 * Call with the signals blocked that it is to see. `argv` is the tail of our own command line.
 *
 * The first perf event on a machine stalls its opener while the kernel turns on its scheduler
 * hooks. With `holds_perf_event`, the monitor takes that stall in place of a profiled process.
 */
struct signal_monitor signal_monitor_start(char **argv, bool holds_perf_event);

/* Whether it has had this signal too, since it was last asked. */
bool signal_monitor_saw(const struct signal_monitor *monitor, int signal);

void signal_monitor_stop(const struct signal_monitor *monitor);

#endif
