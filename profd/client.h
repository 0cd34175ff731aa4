/* One process's stream, from its hello on: its messages, a commit each second, a last salvage. */
#ifndef PROFD_CLIENT_H
#define PROFD_CLIENT_H

#include "profd/connection.h"
#include "profd/cpu_watch.h"
#include "profd/session.h"

enum client_state {
    CLIENT_RUNNING,
    CLIENT_LEAVING, /* all its messages are read, and its last salvage is under way */
    CLIENT_GONE,    /* has no session, and only waits to be freed */
};

struct client {
    struct server *server;
    enum client_state state;
    struct connection *connection; /* NULL once no more messages can come */
    uint64_t last_byte; /* it leaves when its connection's `bytes_read` gets here; or NO_DEADLINE */
    int pidfd;          /* -1 if the process cannot be watched, or has ended */
    struct session session;
    struct cpu_watch cpu_watch;
    binary_holds binaries;
    uint32_t build_ids_held; /* how many of its stream's build ids are in `binaries` */

    /* In steady time */
    uint64_t due_at;
    uint64_t heard_at;
    uint64_t period_began;
    uint64_t period_ends; /* NO_DEADLINE while it is idle */
    uint64_t binaries_asked_at;
    uint64_t binaries_back_off;

    uint64_t events_before;
    uint64_t samples_before;   /* the stream's count as this period began; likewise the events */
    uint64_t samples_a_second; /* in the last period */
};

/* Or-ed into a client's address to make the epoll event for the end of its process. */
#define EVENT_PROCESS_ENDED 1

/* NULL, with the reason, if the message is not a good hello. */
struct client *client_new(struct connection *connection, struct peer peer, struct message *hello,
                          const char **refusal);

/* Asks for an event when its process ends. False if it has ended already. */
bool client_watch(struct client *client);
void client_unwatch(struct client *client);

/* Takes any message of its stream but a hello. */
void client_take(struct client *client, struct message *message);

bool client_is_paused(const struct client *client);

/* Does a bounded part of what is due. */
void client_tend(struct client *client, uint64_t now);

/*
 * No more messages can come. What its rings hold is still taken, and if libprof has gone dormant,
 * the client stays until its process ends.
 */
void client_leave(struct client *client);

/* Writes what has been taken, and ends the session at once. */
void client_close(struct client *client);

#endif
