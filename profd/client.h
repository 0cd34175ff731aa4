/* One connection's life: its hello, its messages, a commit each second, and its last salvage. */
#ifndef PROFD_CLIENT_H
#define PROFD_CLIENT_H

#include "profd/server.h"
#include "profd/session.h"

enum client_state {
    CLIENT_SILENT,  /* has not said hello */
    CLIENT_SENDING, /* this and the next have a session */
    CLIENT_LEAVING, /* all its messages are read, and its last salvage is under way */
    CLIENT_GONE,    /* only waits to be freed */
};

struct client {
    struct server *server;
    enum client_state state;
    struct peer peer;
    int socket;
    int pidfd; /* -1 if the process cannot be watched, or has ended */
    struct session session;
    binary_holds binaries;

    /* In steady time */
    uint64_t due_at; /* NEVER while it is idle */
    uint64_t heard_at;
    uint64_t period_began;

    uint64_t samples_before;   /* this period */
    uint64_t samples_a_second; /* in the last period */
};

/* In an epoll event, marks a client's address as that of its process's end. */
#define EVENT_PROCESS_ENDED 1

struct client *client_new(struct server *server, int socket, struct peer peer);

/* Reads a bounded number of messages. */
void client_read(struct client *client);

/* Does a bounded part of what is due. */
void client_tend(struct client *client, uint64_t now);

/* Lets it send no more. What it has sent, and what its rings hold, is still taken. */
void client_dismiss(struct client *client);

/* Writes what has been taken, and closes the connection at once. */
void client_close(struct client *client);

#endif
