#include "profd/server.h"

#include "profd/client.h"
#include "profd/clock.h"
#include "profd/log.h"
#include "profd/share.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define CLIENTS_MAX          16384
#define DESCRIPTORS_A_CLIENT 4 /* its socket, memfd, pidfd and perf map */
#define DESCRIPTORS_RESERVED 64
#define COPIES_MAX           4096 /* binaries that wait to be copied, each with a descriptor */
#define ACCEPTS_A_TURN       32
#define EVENTS_A_TURN        256
#define DRAIN_PATIENCE       (60 * MICROSECONDS_PER_SECOND)

/* Any other event holds the address of a connection, or a marked one of a client. */
enum {
    EVENT_LISTENER = 2,
    EVENT_SIGNAL,
    EVENT_STORE
};

static sigset_t stopping_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

void server_block_signals(void)
{
    sigset_t signals = stopping_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    /* A write that fails is counted, and is no reason to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* There is nothing to reload, and samples should outlast a terminal. */
    signal(SIGHUP, SIG_IGN);
}

static void share_out_descriptors(struct server *server)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &limit))
        getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t spare = limit.rlim_cur - MIN(DESCRIPTORS_RESERVED, limit.rlim_cur / 4);
    size_t copies = server->store ? MIN(COPIES_MAX, spare / 4) : 0;
    if (server->store)
        server->store->binaries.copies_limit = copies;
    server->client_limit = MIN(CLIENTS_MAX, (spare - copies) / DESCRIPTORS_A_CLIENT);
}

bool server_watch(const struct server *server, int descriptor, uint64_t event)
{
    return !epoll_ctl(server->epoll, EPOLL_CTL_ADD, descriptor,
                      &(struct epoll_event){EPOLLIN, {.u64 = event}});
}

static void watch(const struct server *server, int descriptor, uint64_t event)
{
    if (!server_watch(server, descriptor, event))
        err(EXIT_FAILURE, "cannot wait for events");
}

void server_wake_by(struct server *server, uint64_t time)
{
    server->due_at = MIN(server->due_at, time);
}

/* A connection that carries no client counts as one. */
bool server_has_room(const struct server *server, uint32_t uid)
{
    if (share_allows(server->connections.count + server->clients.count + 1, 0,
                     server->client_limit))
        return true;
    size_t own = 0, others = 0;
    for (size_t i = 0; i < server->connections.count; i++) {
        const struct connection *connection = server->connections.items[i];
        if (connection->socket >= 0 && !connection->clients.count)
            ++*(connection->opener.uid == uid ? &own : &others);
    }
    for (size_t i = 0; i < server->clients.count; i++) {
        const struct client *client = server->clients.items[i];
        if (client->state != CLIENT_GONE &&
            !(client->connection && client->connection->is_recorder))
            ++*(client->session.stream.peer.uid == uid ? &own : &others);
    }
    return share_allows(own + 1, others, server->client_limit);
}

/* A connection that has said nothing gives way to a newer one of the same user. */
static bool make_room(struct server *server, uint32_t uid)
{
    if (server_has_room(server, uid))
        return true;
    for (size_t i = 0; i < server->connections.count; i++) {
        struct connection *connection = server->connections.items[i];
        if (connection->hello_due_at != NO_DEADLINE && connection->opener.uid == uid) {
            connection_demand_hello(connection);
            return server_has_room(server, uid);
        }
    }
    return false;
}

static bool accept_client(struct server *server)
{
    int socket = accept4(server->listener.socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0) {
        if (errno != EAGAIN)
            log_sparingly("cannot accept a client: %s", strerror(errno));
        return false;
    }
    struct ucred peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer})) {
        close(socket);
    } else if (make_room(server, peer.uid)) {
        struct connection *connection =
            connection_new(server, socket, (struct peer){peer.pid, peer.uid});
        ARRAY_PUSH(&server->connections, connection);
        connection_read(connection);
    } else {
        log_sparingly("sent away pid %d of uid %u: that user has its share of the %zu connections",
                      peer.pid, peer.uid, server->client_limit);
        server->refused_connections++;
        close(socket);
    }
    return true;
}

static void accept_clients(struct server *server, size_t limit)
{
    while (limit-- && !server->stop_by && accept_client(server))
        continue;
}

static void begin_to_stop(struct server *server)
{
    epoll_ctl(server->epoll, EPOLL_CTL_DEL, server->signals, NULL);
    listener_unlink(&server->listener);
    accept_clients(server, SOMAXCONN);
    epoll_ctl(server->epoll, EPOLL_CTL_DEL, server->listener.socket, NULL);
    close(server->listener.socket);
    server->stop_by = steady_time() + DRAIN_PATIENCE;
    for (size_t i = 0; i < server->connections.count; i++)
        connection_shut_down(server->connections.items[i]);
    for (size_t i = 0; i < server->clients.count; i++) {
        if (!server->clients.items[i]->connection)
            connection_dismiss(server->clients.items[i]);
    }
}

static void handle(struct server *server, uint64_t event)
{
    void *address = (void *)(uintptr_t)(event & ~(uint64_t)EVENT_PROCESS_ENDED);
    if (event == EVENT_LISTENER)
        accept_clients(server, ACCEPTS_A_TURN);
    else if (event == EVENT_SIGNAL)
        begin_to_stop(server);
    else if (event == EVENT_STORE)
        store_tend(server->store);
    else if (event & EVENT_PROCESS_ENDED)
        connection_dismiss(address);
    else
        connection_read(address);
}

static void tend_connections(struct server *server, uint64_t now)
{
    size_t kept = 0;
    for (size_t i = 0; i < server->connections.count; i++) {
        if (server->connections.items[i]->hello_due_at <= now)
            connection_demand_hello(server->connections.items[i]);
    }
    for (size_t i = 0; i < server->connections.count; i++) {
        struct connection *connection = server->connections.items[i];
        server_wake_by(server, connection->hello_due_at);
        if (connection->socket < 0)
            connection_free(connection);
        else
            server->connections.items[kept++] = connection;
    }
    server->connections.count = kept;
}

static void tend_clients(struct server *server, uint64_t now)
{
    size_t kept = 0;
    for (size_t i = 0; i < server->clients.count; i++) {
        struct client *client = server->clients.items[i];
        if (client->state != CLIENT_GONE && client->due_at <= now)
            client_tend(client, now);
    }
    for (size_t i = 0; i < server->clients.count; i++) {
        struct client *client = server->clients.items[i];
        if (client->state == CLIENT_GONE) {
            free(client);
        } else {
            server->clients.items[kept++] = client;
            server_wake_by(server, client->due_at);
        }
    }
    server->clients.count = kept;
}

/* Connections and clients are freed only here, when no event refers to them. */
static void tend_all(struct server *server)
{
    uint64_t now = steady_time();
    if (now < server->due_at && !server->stop_by)
        return;
    server->due_at = NO_DEADLINE;
    tend_connections(server, now);
    tend_clients(server, now);
}

static bool is_drained(const struct server *server)
{
    return !server->connections.count && !server->clients.count;
}

static void take_turn(struct server *server)
{
    uint64_t store_due = server->store ? store_due_at(server->store) : NO_DEADLINE;
    uint64_t due_at = MIN(MIN(server->due_at, store_due), server->stop_by ?: NO_DEADLINE);
    due_at = MIN(due_at, server->collector.gaps_due_at);
    uint64_t now = steady_time();
    uint64_t wait = due_at > now ? (due_at - now) / MICROSECONDS_PER_MILLISECOND + 1 : 0;
    struct epoll_event events[EVENTS_A_TURN];
    int count = epoll_wait(server->epoll, events, EVENTS_A_TURN, wait > INT_MAX ? -1 : (int)wait);
    for (int i = 0; i < count; i++)
        handle(server, events[i].data.u64);
    tend_all(server);
    if (steady_time() >= store_due)
        store_tend(server->store);
    if (steady_time() >= server->collector.gaps_due_at)
        collector_write_gaps(&server->collector, false);
    if (server->store)
        store_note_emptying(server->store, &server->collector);
}

bool server_run(struct server *server)
{
    sigset_t signals = stopping_signals();
    share_out_descriptors(server);
    server->due_at = NO_DEADLINE;
    server->started_at = steady_time();
    server->epoll = epoll_create1(EPOLL_CLOEXEC);
    server->signals = signalfd(-1, &signals, SFD_CLOEXEC);
    message_ask_for_senders(server->listener.socket);
    watch(server, server->listener.socket, EVENT_LISTENER);
    watch(server, server->signals, EVENT_SIGNAL);
    if (server->store) {
        watch(server, server->store->segments.syncer.results[0], EVENT_STORE);
        watch(server, server->store->merging.worker.results[0], EVENT_STORE);
        watch(server, server->store->binaries.copier.results[0], EVENT_STORE);
    }

    while (!server->stop_by || (!is_drained(server) && steady_time() < server->stop_by))
        take_turn(server);

    for (size_t i = 0; i < server->clients.count; i++) {
        client_close(server->clients.items[i]);
        free(server->clients.items[i]);
    }
    for (size_t i = 0; i < server->connections.count; i++)
        connection_free(server->connections.items[i]);
    if (!is_drained(server))
        warnx("gave up on %zu clients that could not be drained in time", server->clients.count);
    free(server->clients.items);
    free(server->connections.items);
    return is_drained(server);
}
