#include "profd/client.h"

#include "profd/clock.h"
#include "profd/log.h"
#include "profd/probes.h"
#include "profd/status.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Short enough that what one period gathers fits a block's span of one second. */
#define PERIOD         (920 * MICROSECONDS_PER_MILLISECOND)
#define HELLO_PATIENCE (10 * MICROSECONDS_PER_SECOND)
/* Deadlines are rounded up to this, so that many clients share a wake-up. */
#define GRAIN (40 * MICROSECONDS_PER_MILLISECOND)
/* A sample that is still unsent was taken within this time of a message. */
#define UNSENT_WINDOW   (FLUSH_INTERVAL_MS * MICROSECONDS_PER_MILLISECOND + GRAIN)
#define MESSAGES_A_TURN 16

static void set_due(struct client *client, uint64_t time)
{
    client->due_at = time;
    client->server->due_at = MIN(client->server->due_at, time);
}

static void begin_period(struct client *client, uint64_t now)
{
    client->period_began = now;
    client->samples_before = client->session.stream.samples;
    set_due(client, roundup(now + PERIOD, GRAIN));
}

static bool watch(struct client *client, int descriptor, uint64_t mark)
{
    struct epoll_event event = {EPOLLIN, {.u64 = (uintptr_t)client | mark}};
    return !epoll_ctl(client->server->epoll, EPOLL_CTL_ADD, descriptor, &event);
}

static void close_descriptor(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

struct client *client_new(struct server *server, int socket, struct peer peer)
{
    struct client *client = allocated(malloc(sizeof *client));
    *client = (struct client){.server = server, .peer = peer, .socket = socket, .pidfd = -1};
    set_due(client, roundup(steady_time() + HELLO_PATIENCE, GRAIN));
    if (!watch(client, socket, 0))
        client_close(client);
    return client;
}

void client_dismiss(struct client *client)
{
    close_descriptor(&client->pidfd);
    if (client->socket >= 0)
        shutdown(client->socket, SHUT_RD);
}

void client_close(struct client *client)
{
    if (client->state == CLIENT_SENDING || client->state == CLIENT_LEAVING) {
        if (client->server->verbose)
            warnx("pid %u left after %" PRIu64 " samples", client->peer.pid,
                  client->session.stream.samples);
        session_close(&client->session);
        if (client->server->store)
            binaries_release(&client->server->store->binaries, &client->binaries);
    }
    close_descriptor(&client->socket);
    close_descriptor(&client->pidfd);
    client->state = CLIENT_GONE;
    set_due(client, MIN(client->due_at, roundup(steady_time(), GRAIN)));
}

static void stop_reading(struct client *client)
{
    if (client->state == CLIENT_SILENT) {
        client_close(client);
        return;
    }
    close_descriptor(&client->socket);
    client->state = CLIENT_LEAVING;
    client->session.rings.next_to_salvage = 0;
    client_tend(client, steady_time());
}

static void refuse(struct client *client, const char *reason)
{
    log_sparingly("sent away pid %u of uid %u: %s", client->peer.pid, client->peer.uid, reason);
    client->server->refused_connections++;
    stop_reading(client);
}

/* A forked child can hold the socket open long after the process has ended. */
static void watch_process(struct client *client)
{
    if (!client->peer.pid)
        return;
    client->pidfd = syscall(SYS_pidfd_open, client->peer.pid, 0);
    if (client->pidfd >= 0)
        watch(client, client->pidfd, EVENT_PROCESS_ENDED);
    else if (errno == ESRCH)
        client_dismiss(client);
}

static void replace_earlier_connection(struct client *client)
{
    const struct server *server = client->server;
    for (size_t i = server->clients.count; i--;) {
        struct client *other = server->clients.items[i];
        if ((other->state == CLIENT_SENDING || other->state == CLIENT_LEAVING) &&
            other->session.stream.id == client->session.stream.id) {
            stream_continue(&client->session.stream, &other->session.stream);
            client_dismiss(other);
            return;
        }
    }
}

static const char *greet(struct client *client, struct message *hello)
{
    struct server *server = client->server;
    const char *refusal = session_open(&client->session, &server->collector, client->peer, hello);
    if (refusal)
        return refusal;
    replace_earlier_connection(client);
    client->state = CLIENT_SENDING;
    server->connections++;
    PROBE(CONNECT, client->peer.pid, client->peer.uid);
    begin_period(client, steady_time());
    watch_process(client);
    if (server->verbose)
        warnx("pid %u of uid %u connected", client->peer.pid, client->peer.uid);
    return NULL;
}

static const char *take_message(struct client *client, struct message *message)
{
    struct store *store = client->server->store;
    if (client->state == CLIENT_SILENT && message->header.type == BLOCK_QUERY) {
        status_answer(client->server, client->socket);
        client_close(client);
        return NULL;
    }
    if (client->state == CLIENT_SILENT)
        return greet(client, message);
    if (message->header.type == BLOCK_BINARIES && store)
        store_take_binaries(store, &client->binaries, client->peer.uid, message);
    return session_take(&client->session, message);
}

void client_read(struct client *client)
{
    for (int turn = 0; turn < MESSAGES_A_TURN && client->socket >= 0; turn++) {
        struct message message;
        enum reception reception = message_receive(client->socket, &message);
        if (reception == RECEIVED_NOTHING)
            return;
        client->heard_at = steady_time();
        if (client->due_at == NEVER)
            begin_period(client, client->heard_at);

        const char *refusal = reception == RECEIVED_MESSAGE ? take_message(client, &message) : NULL;
        message_release(&message);
        if (reception == RECEIVED_END)
            stop_reading(client);
        else if (reception == RECEIVED_GARBAGE)
            refuse(client, "it sent something that is not a block of this version");
        else if (refusal)
            refuse(client, refusal);
    }
}

static void end_period(struct client *client, uint64_t now)
{
    session_commit(&client->session);
    uint64_t samples = client->session.stream.samples - client->samples_before;
    client->samples_a_second = samples * MICROSECONDS_PER_SECOND / (now - client->period_began);
    if (samples || client->heard_at + UNSENT_WINDOW > client->period_began + PERIOD)
        begin_period(client, now);
    else
        client->due_at = NEVER;
}

void client_tend(struct client *client, uint64_t now)
{
    struct session *session = &client->session;
    if (client->state == CLIENT_SILENT) {
        /* It may be profd that was stopped for all that time. */
        client_read(client);
        if (client->state == CLIENT_SILENT)
            refuse(client, "it said nothing");
    } else if (!rings_salvage(&session->rings, &session->stream, client->socket)) {
        set_due(client, now);
    } else if (client->state == CLIENT_LEAVING) {
        client_close(client);
    } else {
        end_period(client, now);
    }
}
