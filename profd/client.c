#include "profd/client.h"

#include "profd/clock.h"
#include "profd/probes.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Short enough that what one period gathers fits a block's span of one second. */
#define PERIOD (920 * MICROSECONDS_PER_MILLISECOND)
/* A sample that is still unsent was taken within this time of a message. */
#define UNSENT_WINDOW (SLOW_FLUSH_INTERVAL_MS * MICROSECONDS_PER_MILLISECOND + TICK)

#define BINARIES_BACK_OFF_MAX (600 * MICROSECONDS_PER_SECOND)

static void set_due(struct client *client, uint64_t time)
{
    client->due_at = time;
    server_wake_by(client->server, time);
}

static void schedule(struct client *client)
{
    set_due(client, MIN(client->period_ends, client->cpu_watch.due_at));
}

static void begin_period(struct client *client, uint64_t now)
{
    client->period_began = now;
    client->period_ends = next_tick(now + PERIOD);
    client->samples_before = client->session.stream.samples;
    client->events_before = client->session.stream.events;
}

struct client *client_new(struct connection *connection, struct peer peer, struct message *hello,
                          const char **refusal)
{
    struct server *server = connection->server;
    struct session session;
    if ((*refusal = session_open(&session, &server->collector, peer, hello)))
        return NULL;
    struct client *client = allocated(malloc(sizeof *client));
    *client = (struct client){
        .server = server,
        .connection = connection,
        .last_byte = NO_DEADLINE,
        .pidfd = -1,
        .session = session,
        .cpu_watch = cpu_watch_new(peer.pid, session.cpu_clock_origin),
        .heard_at = steady_time(),
    };
    client->session.stream.service =
        services_count_process(&server->services, stream_process(&session.stream).service);
    begin_period(client, client->heard_at);
    schedule(client);
    server->clients_so_far++;
    PROBE(CONNECT, peer.pid, peer.uid);
    if (server->verbose)
        warnx("pid %u of uid %u connected", peer.pid, peer.uid);
    return client;
}

/*
 * A pidfd is needed because the socket does not show that the process has ended: its children can
 * hold it open long afterwards.
 */
bool client_watch(struct client *client)
{
    uint32_t pid = client->session.stream.peer.pid;
    if (!pid)
        return true;
    client->pidfd = syscall(SYS_pidfd_open, pid, 0);
    if (client->pidfd < 0)
        return errno != ESRCH;
    server_watch(client->server, client->pidfd, (uintptr_t)client | EVENT_PROCESS_ENDED);
    return true;
}

void client_unwatch(struct client *client)
{
    if (client->pidfd >= 0)
        close(client->pidfd);
    client->pidfd = -1;
}

void client_take(struct client *client, struct message *message)
{
    struct store *store = client->server->store;
    struct stream *stream = &client->session.stream;
    client->heard_at = steady_time();
    if (client->period_ends == NO_DEADLINE)
        begin_period(client, client->heard_at);
    if (message->header.type == BLOCK_BINARIES && store)
        store_take_binaries(store, &client->binaries, stream->peer.uid, message);
    if (message->header.type == BLOCK_BINARIES && client->server->binaries_socket)
        message_pass_on(client->server->binaries_socket, message);
    session_take(&client->session, message);
    cpu_watch_postpone(&client->cpu_watch, stream, client->heard_at);
    schedule(client);
}

bool client_is_paused(const struct client *client)
{
    struct shared_requests requests;
    return rings_read_requests(&client->session.rings, &requests) && requests.paused;
}

/* A dormant libprof closes its socket, but its process runs on and its CPU time still counts. */
static bool outlasts_connection(const struct client *client)
{
    return stream_is_dormant(&client->session.stream) && client->pidfd >= 0 &&
           client->cpu_watch.due_at != NO_DEADLINE && !client->server->stop_by;
}

static void begin_to_leave(struct client *client)
{
    client->state = CLIENT_LEAVING;
    client->session.rings.next_to_salvage = 0;
    client_unwatch(client);
    cpu_watch_finish(&client->cpu_watch, &client->session.stream);
}

void client_leave(struct client *client)
{
    client->connection = NULL;
    client_tend(client, steady_time());
}

static void hold_sampled_binaries(struct client *client)
{
    const struct stream *stream = &client->session.stream;
    while (client->build_ids_held < intern_count(&stream->build_ids))
        binaries_hold(&client->server->store->binaries, &client->binaries, stream->peer.uid,
                      intern_key(&stream->build_ids, client->build_ids_held++));
}

/* The disk may have room again, or the store may have been emptied. */
static void ask_for_missing_binaries(struct client *client, uint64_t now)
{
    const binary_holds *held = &client->binaries;
    const struct rings *rings = &client->session.rings;
    struct shared_requests requests;
    if (binaries_count(held->items, held->count, BINARY_KEPT) == held->count)
        client->binaries_back_off = 0;
    if (now < client->binaries_asked_at + client->binaries_back_off ||
        !binaries_count(held->items, held->count, BINARY_MISSING) ||
        !rings_read_requests(rings, &requests))
        return;
    rings_request(rings, offsetof(struct shared_requests, binaries_round),
                  requests.binaries_round + 1);
    client->binaries_asked_at = now;
    client->binaries_back_off = MIN(2 * client->binaries_back_off + PERIOD, BINARIES_BACK_OFF_MAX);
}

void client_close(struct client *client)
{
    if (client->state == CLIENT_GONE)
        return;
    const struct stream *stream = &client->session.stream;
    if (client->server->verbose)
        warnx("pid %u left after %" PRIu64 " samples", stream->peer.pid, stream->samples);
    if (client->server->store)
        hold_sampled_binaries(client);
    session_close(&client->session);
    if (client->server->store)
        binaries_release(&client->server->store->binaries, &client->binaries);
    client_unwatch(client);
    client->state = CLIENT_GONE;
    set_due(client, next_tick(steady_time()));
}

static void end_period(struct client *client, uint64_t now)
{
    session_commit(&client->session);
    if (client->server->store) {
        hold_sampled_binaries(client);
        ask_for_missing_binaries(client, now);
    }
    uint64_t samples = client->session.stream.samples - client->samples_before;
    client->samples_a_second = samples * MICROSECONDS_PER_SECOND / (now - client->period_began);
    if (samples || client->session.stream.events != client->events_before ||
        client->heard_at + UNSENT_WINDOW > client->period_began + PERIOD)
        begin_period(client, now);
    else
        client->period_ends = NO_DEADLINE;
}

/*
 * Whether the client may still account for its CPU time itself: its messages are waiting to be
 * read, or it is paused and will report that time as paused.
 */
static bool may_yet_report(const struct client *client)
{
    struct shared_requests requests;
    return client->connection && !stream_is_dormant(&client->session.stream) &&
           (message_bytes_waiting(client->connection->socket) ||
            (rings_read_requests(&client->session.rings, &requests) && requests.not_sampling));
}

void client_tend(struct client *client, uint64_t now)
{
    struct session *session = &client->session;
    if (client->state == CLIENT_RUNNING && !client->connection && !outlasts_connection(client))
        begin_to_leave(client);
    bool is_leaving = client->state == CLIENT_LEAVING;
    /* Samples that were not salvaged before the clock is read would seem to be missing. */
    bool reads_clock = now >= client->cpu_watch.due_at;
    if (is_leaving || now >= client->period_ends ||
        (reads_clock && client->period_ends != NO_DEADLINE)) {
        int socket = client->connection ? client->connection->socket : -1;
        if (!session_gather(session, socket)) {
            set_due(client, now);
            return;
        }
        if (is_leaving) {
            client_close(client);
            return;
        }
        if (now >= client->period_ends)
            end_period(client, now);
    }
    if (reads_clock) {
        if (may_yet_report(client))
            cpu_watch_postpone(&client->cpu_watch, &session->stream, now);
        else if (cpu_watch_read(&client->cpu_watch, &session->stream, now) &&
                 client->period_ends == NO_DEADLINE)
            begin_period(client, now);
    }
    schedule(client);
    if (!client->connection && !outlasts_connection(client))
        set_due(client, now);
}
