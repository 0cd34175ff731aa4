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

/* Call with the signals blocked that it is to see. `argv` is the tail of our own command line. */
struct witness witness_start(char **argv);

/* Whether it has had this signal too, since it was last asked. */
bool witness_saw(const struct witness *witness, int signal);

void witness_stop(const struct witness *witness);

#endif
