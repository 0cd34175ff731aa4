/*
 * An idle process in our process group. It tells a signal that went to the whole group, which the
 * command has had already, from one that was sent to us alone: siginfo does not say which it was.
 */
#ifndef DECODER_RECORD_WITNESS_H
#define DECODER_RECORD_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

struct witness {
    pid_t pid; /* negative if it could not start; it then sees nothing */
    int socket;
};

/*
 * Call with the signals blocked that it is to see. `argv` is the tail of our own command line.
 *
 * When no task has a perf event, the kernel stalls the next one while it turns on its scheduler
 * hooks. Being idle anyway, the witness can bear that for the profiled processes.
 */
struct witness witness_start(char **argv, bool holds_perf_event);

/* Whether it has had this signal too, since it was last asked. */
bool witness_saw(const struct witness *witness, int signal);

void witness_stop(const struct witness *witness);

#endif
