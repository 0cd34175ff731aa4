/* The event loop: accepts clients, gives each its turn, and drains them all before it ends. */
#ifndef PROFD_SERVER_H
#define PROFD_SERVER_H

#include "profd/collector.h"
#include "profd/listener.h"
#include "profd/services.h"
#include "profd/store.h"

struct client;
struct connection;

struct server {
    struct collector collector;
    struct listener listener;
    struct store *store; /* NULL when writing one file */
    bool verbose;
    int binaries_socket;   /* as in struct options */
    uint32_t recorder_pid; /* may speak for other processes; 0 if none may */

    int epoll;
    int signals;
    ARRAY(struct connection *) connections; /* oldest first */
    ARRAY(struct client *) clients;         /* oldest first */
    struct services services;
    size_t client_limit;
    uint64_t due_at;  /* nothing is due before this steady time */
    uint64_t stop_by; /* 0 until told to stop */
    uint64_t started_at;
    uint64_t clients_so_far;
    uint64_t refused_connections;
};

/* Call it before any thread starts, so that only the loop hears the signals that stop it. */
void server_block_signals(void);

/* The caller sets the first group of fields. False if some client could not be drained in time. */
bool server_run(struct server *server);

/* Has the loop deliver `event` whenever the descriptor is readable. */
bool server_watch(const struct server *server, int descriptor, uint64_t event);

/* Has the loop tend its connections and clients by this steady time. */
void server_wake_by(struct server *server, uint64_t time);

/* Whether the user may have one more client. */
bool server_has_room(const struct server *server, uint32_t uid);

#endif
