/* The private profd of one recording, and the socket that leads to it. */
#ifndef DECODER_RECORD_COLLECTOR_H
#define DECODER_RECORD_COLLECTOR_H

#include <stdbool.h>
#include <sys/types.h>

struct collector {
    pid_t pid;
    char folder[48];
    char socket[96];
};

/*
 * `output` is a descriptor, since the command may move the file before profd has opened it. The
 * socket takes connections as soon as this returns. `binaries` is the socket for --pass-binaries,
 * or -1. False, with a message, on failure.
 */
bool collector_start(struct collector *collector, const char *profd, int output, int binaries);

/* Has profd store all that it can reach, and removes the socket. False if profd failed. */
bool collector_stop(struct collector *collector);

#endif
