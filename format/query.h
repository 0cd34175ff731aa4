/*
 * How prof asks things of a running profd, and where profd listens by default.
 *
 * A question is a connection's first message: a BLOCK_QUERY with no payload for the status, or a
 * BLOCK_CONTROL. The answer is an empty block of the same type, with a descriptor of a file that
 * holds JSON, so that profd never waits for a reader.
 */
#ifndef FORMAT_QUERY_H
#define FORMAT_QUERY_H

#include "format/writer.h"

#define USER_SOCKET_NAME   "profd.sock" /* in $XDG_RUNTIME_DIR */
#define SYSTEM_SOCKET_PATH "/run/profd/profd.sock"

#define CONTROL_FREQUENCY_MAX 10000

enum control_action {
    CONTROL_PAUSE = 1,
    CONTROL_RESUME = 2,
    CONTROL_FREQUENCY = 3,
};

/* The payload of a BLOCK_CONTROL: three varints and a string. */
struct control_request {
    enum control_action action;
    uint32_t frequency;   /* for CONTROL_FREQUENCY */
    uint32_t pid;         /* 0 for any */
    struct bytes service; /* empty for any */
};

void control_request_put(struct writer *writer, const struct control_request *request);

/*
 * False if the request is malformed or has unknown fields. Such a field might narrow the choice of
 * processes, so ignoring it could affect too many.
 */
bool control_request_get(struct bytes payload, struct control_request *request);

#endif
