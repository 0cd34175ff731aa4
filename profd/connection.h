/*
 * One socket, and the clients that send on it. A forked worker that can no longer connect uses the
 * socket that it inherited, so a connection can carry many clients and outlive the first.
 */
#ifndef PROFD_CONNECTION_H
#define PROFD_CONNECTION_H

#include "profd/server.h"
#include "profd/stream.h"

struct connection {
    struct server *server;
    int socket; /* -1 once it is closed, and only waits to be freed */
    struct peer opener;
    bool is_recorder;      /* its streams are of other processes, and hold no descriptors */
    uint64_t hello_due_at; /* in steady time; NO_DEADLINE once a client has said hello */
    uint64_t bytes_read;
    ARRAY(struct client *) clients; /* whose messages may still come */
};

struct connection *connection_new(struct server *server, int socket, struct peer opener);
void connection_free(struct connection *connection);

/* Reads a bounded number of messages. */
void connection_read(struct connection *connection);

/* Closes a connection that has not said hello, unless one is waiting to be read. */
void connection_demand_hello(struct connection *connection);

/*
 * Ends a client once the messages that are waiting now have been read, since some may be from it.
 */
void connection_dismiss(struct client *client);

/* Lets nobody send more. What has been sent is still read. */
void connection_shut_down(const struct connection *connection);

#endif
