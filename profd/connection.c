#include "profd/connection.h"

#include "profd/client.h"
#include "profd/clock.h"
#include "profd/control.h"
#include "profd/log.h"
#include "profd/status.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define HELLO_PATIENCE  (10 * MICROSECONDS_PER_SECOND)
#define MESSAGES_A_TURN 16

static void release_client(struct connection *connection, size_t index)
{
    struct client *client = connection->clients.items[index];
    connection->clients.items[index] = connection->clients.items[--connection->clients.count];
    client_leave(client);
}

static void close_connection(struct connection *connection)
{
    close(connection->socket);
    connection->socket = -1;
    while (connection->clients.count)
        release_client(connection, 0);
    connection->hello_due_at = NO_DEADLINE;
    server_wake_by(connection->server, next_tick(steady_time()));
}

struct connection *connection_new(struct server *server, int socket, struct peer opener)
{
    struct connection *connection = allocated(malloc(sizeof *connection));
    *connection = (struct connection){
        .server = server,
        .socket = socket,
        .opener = opener,
        .is_recorder = opener.pid && opener.pid == server->recorder_pid,
    };
    connection->hello_due_at =
        connection->is_recorder ? NO_DEADLINE : next_tick(steady_time() + HELLO_PATIENCE);
    server_wake_by(server, connection->hello_due_at);
    message_ask_for_senders(socket);
    if (!server_watch(server, socket, (uintptr_t)connection))
        close_connection(connection);
    return connection;
}

void connection_free(struct connection *connection)
{
    if (connection->socket >= 0)
        close(connection->socket);
    free(connection->clients.items);
    free(connection);
}

void connection_shut_down(const struct connection *connection)
{
    if (connection->socket >= 0)
        shutdown(connection->socket, SHUT_RD);
}

static void release_dismissed_clients(struct connection *connection)
{
    for (size_t i = connection->clients.count; i--;) {
        if (connection->clients.items[i]->last_byte <= connection->bytes_read)
            release_client(connection, i);
    }
}

void connection_dismiss(struct client *client)
{
    struct connection *connection = client->connection;
    client_unwatch(client);
    if (!connection && client->state == CLIENT_RUNNING)
        client_leave(client);
    if (!connection || client->last_byte != NO_DEADLINE)
        return;
    client->last_byte = connection->bytes_read + message_bytes_waiting(connection->socket);
    release_dismissed_clients(connection);
}

/* Once a client has said hello the socket stays open, since other processes may depend on it. */
static void refuse(struct connection *connection, struct peer sender, const char *reason)
{
    log_sparingly("sent away pid %u of uid %u: %s", sender.pid, sender.uid, reason);
    connection->server->refused_connections++;
    if (connection->hello_due_at != NO_DEADLINE)
        close_connection(connection);
}

/* A process cannot write to another's stream, though both hold the socket. */
static struct client *find_client(const struct connection *connection,
                                  const struct message *message)
{
    uint32_t sender = connection->is_recorder ? 0 : message->sender.pid;
    for (size_t i = 0; i < connection->clients.count; i++) {
        const struct session *session = &connection->clients.items[i]->session;
        if (session->claimed_id == message->header.stream &&
            (session->stream.peer.pid == sender || !sender))
            return connection->clients.items[i];
    }
    return NULL;
}

/* A stream says hello again when it has a new connection or new shared memory. */
static void continue_earlier_client(struct client *client)
{
    const struct server *server = client->server;
    struct stream *stream = &client->session.stream;
    struct client *earlier = NULL;
    for (size_t i = 0; i < server->clients.count; i++) {
        struct client *other = server->clients.items[i];
        if (other->state == CLIENT_GONE || other == client)
            continue;
        /* The process's CPU time belongs to its newest stream, or to one sampled from outside. */
        if (other->session.stream.peer.pid == stream->peer.pid) {
            bool is_outside = other->connection && other->connection->is_recorder;
            cpu_watch_stop(is_outside ? &client->cpu_watch : &other->cpu_watch);
        }
        if (other->session.stream.numbering->stream == stream->numbering->stream)
            earlier = other;
    }
    if (earlier) {
        stream_continue(stream, &earlier->session.stream);
        connection_dismiss(earlier);
    }
}

/* Which process a hello opens a stream for. */
static struct peer identify(const struct connection *connection, const struct message *hello)
{
    if (connection->is_recorder)
        return session_claimed_peer(hello);
    /*
     * A message carries its sender's real uid. Only the connection has the effective uid, so that
     * is used for the first hello of the process that connected.
     */
    bool is_first = connection->hello_due_at != NO_DEADLINE;
    bool is_from_opener = hello->sender.pid == connection->opener.pid || !hello->sender.pid;
    return is_first && is_from_opener ? connection->opener : hello->sender;
}

/* `replaced` is the stream's client so far on this connection, or NULL. */
static void take_hello(struct connection *connection, struct message *hello,
                       struct client *replaced)
{
    struct server *server = connection->server;
    struct peer peer = replaced ? replaced->session.stream.peer : identify(connection, hello);
    /* Room for a connection's first client was checked when it was accepted. */
    bool has_room = !connection->clients.count || replaced || connection->is_recorder ||
                    server_has_room(server, peer.uid);
    const char *refusal = "that user has its share of the connections";
    struct client *client = has_room ? client_new(connection, peer, hello, &refusal) : NULL;
    if (!client) {
        refuse(connection, peer, refusal);
        return;
    }
    connection->hello_due_at = NO_DEADLINE;
    ARRAY_PUSH(&server->clients, client);
    ARRAY_PUSH(&connection->clients, client);
    if (replaced)
        replaced->last_byte = connection->bytes_read;
    continue_earlier_client(client);
    if (!connection->is_recorder && !client_watch(client))
        connection_dismiss(client);
}

static void take_stray(struct connection *connection, struct peer sender, const char *what)
{
    if (connection->hello_due_at != NO_DEADLINE) {
        refuse(connection, connection->opener, what);
        return;
    }
    connection->server->collector.totals.malformed_blocks++;
    log_sparingly("ignored a message of pid %u of uid %u: %s", sender.pid, sender.uid, what);
}

/* An answer closes the connection, so it must be one that no sampled process holds. */
static bool may_ask(const struct connection *connection)
{
    return connection->is_recorder ? !connection->clients.count
                                   : connection->hello_due_at != NO_DEADLINE;
}

/* As format/query.h describes. It releases the document. */
static void answer(struct connection *connection, enum block_type type, json_t *document)
{
    char *text = allocated(json_dumps(document, JSON_COMPACT));
    int file = memfd_create("profd answer", MFD_CLOEXEC);
    if (file >= 0) {
        if (pwrite(file, text, strlen(text), 0) == (ssize_t)strlen(text))
            message_send(connection->socket, type, file);
        close(file);
    }
    free(text);
    json_decref(document);
    close_connection(connection);
}

static void take_control(struct connection *connection, const struct message *message)
{
    struct control_request request;
    if (control_request_get(message->payload, &request))
        answer(connection, BLOCK_CONTROL,
               control_carry_out(connection->server, connection->opener.uid, &request));
    else
        refuse(connection, connection->opener, "its request is malformed");
}

static void take_message(struct connection *connection, struct message *message)
{
    struct client *client = find_client(connection, message);
    if (message->header.type == BLOCK_HELLO) {
        take_hello(connection, message, client);
    } else if (client && message->header.type == BLOCK_GOODBYE) {
        client->last_byte = connection->bytes_read;
    } else if (client) {
        client_take(client, message);
    } else if (message->header.type == BLOCK_QUERY && may_ask(connection)) {
        answer(connection, BLOCK_QUERY, status_of_server(connection->server));
    } else if (message->header.type == BLOCK_CONTROL && may_ask(connection)) {
        take_control(connection, message);
    } else {
        take_stray(connection, message->sender, "it did not begin with a hello");
    }
}

void connection_read(struct connection *connection)
{
    for (int turn = 0; turn < MESSAGES_A_TURN && connection->socket >= 0; turn++) {
        struct message message;
        enum reception reception = message_receive(connection->socket, &message);
        if (reception == RECEIVED_NOTHING)
            return;
        connection->bytes_read += message.size;
        if (reception == RECEIVED_MESSAGE)
            take_message(connection, &message);
        else if (reception == RECEIVED_END)
            close_connection(connection);
        else
            take_stray(connection, message.sender,
                       "it sent something that is not a block of this version");
        message_release(&message);
        release_dismissed_clients(connection);
    }
}

void connection_demand_hello(struct connection *connection)
{
    /* Read first: the delay may be profd's own, if it was stopped. */
    connection_read(connection);
    if (connection->hello_due_at != NO_DEADLINE)
        refuse(connection, connection->opener, "it said nothing");
}
