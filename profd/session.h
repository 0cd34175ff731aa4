/* One connection of one process, from its hello on. It takes messages, and knows no event loop. */
#ifndef PROFD_SESSION_H
#define PROFD_SESSION_H

#include "profd/message.h"
#include "profd/rings.h"

struct session {
    uint64_t claimed_id;
    struct stream stream;
    struct rings rings;
};

/* Gives the reason if the message is not a good hello; there is then nothing to close. */
const char *session_open(struct session *session, struct collector *collector, struct peer peer,
                         struct message *hello);

/* Takes a later message. Gives the reason if the client should be sent away. */
const char *session_take(struct session *session, const struct message *message);

/* Writes all that has been taken, and lets the client know. */
void session_commit(struct session *session);

/* Commits, and frees the session. */
void session_close(struct session *session);

#endif
