/* The event loop: accepts clients, gives each its turn, and drains them all before it ends. */
#ifndef PROFD_SERVER_H
#define PROFD_SERVER_H

#include "profd/collector.h"
#include "profd/listener.h"
#include "profd/store.h"

struct client;

struct server {
    struct collector collector;
    struct listener listener;
    struct store *store; /* NULL when writing one file */
    bool verbose;

    int epoll;
    int signals;
    ARRAY(struct client *) clients; /* oldest first */
    size_t client_limit;
    uint64_t due_at;  /* no client is due before this steady time */
    uint64_t stop_by; /* 0 until told to stop */
    uint64_t started_at;
    uint64_t connections;
    uint64_t refused_connections;
};

/* Call it before any thread starts, so that only the loop hears the signals that stop it. */
void server_block_signals(void);

/* The caller sets the first four fields. False if some client could not be drained in time. */
bool server_run(struct server *server);

#endif
