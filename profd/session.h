/* The messages and rings of one stream, from a hello on. It knows no socket and no event loop. */
#ifndef PROFD_SESSION_H
#define PROFD_SESSION_H

#include "profd/message.h"
#include "profd/rings.h"

struct session {
    uint64_t claimed_id;
    uint64_t cpu_clock_origin;
    struct stream stream;
    struct rings rings;
};

/* Gives the reason if the message is not a good hello; there is then nothing to close. */
const char *session_open(struct session *session, struct collector *collector, struct peer peer,
                         struct message *hello);

/* The process that a hello says it is from, which need not be true. */
struct peer session_claimed_peer(const struct message *hello);

/* Takes a later message of the stream. */
void session_take(struct session *session, struct message *message);

/*
 * Takes what comes in no message: unsent samples, and new lines of the perf map. Call it until it
 * gives true. `socket` is as for rings_salvage.
 */
bool session_gather(struct session *session, int socket);

/* Writes all that has been taken, and lets the client know. */
void session_commit(struct session *session);

/* Commits, and frees the session. */
void session_close(struct session *session);

#endif
