#include "config.h"

#include "profd/status.h"

#include "profd/client.h"
#include "profd/clock.h"
#include "profd/utf8.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

static json_t *text(struct bytes bytes)
{
    char *valid = utf8_repaired(bytes);
    json_t *string = json_string(valid);
    free(valid);
    return string;
}

static void set_text(json_t *object, const char *key, const char *value)
{
    json_object_set_new(object, key, value ? text(bytes_of_text(value, SIZE_MAX)) : json_null());
}

static void set_count(json_t *object, const char *key, uint64_t value)
{
    json_object_set_new(object, key, json_integer(MIN(value, INT64_MAX)));
}

json_t *status_of_client(const struct client *client)
{
    const struct stream *stream = &client->session.stream;
    struct process_record process = stream_process(stream);
    json_t *object = json_object();
    set_count(object, "pid", process.pid);
    set_count(object, "uid", process.uid);
    json_object_set_new(object, "name", text(process.name));
    json_object_set_new(object, "service", text(process.service));
    struct shared_requests requests;
    bool takes_requests = rings_read_requests(&client->session.rings, &requests);
    set_count(object, "frequency", takes_requests ? requests.frequency : process.frequency);
    json_object_set_new(object, "paused", json_boolean(client_is_paused(client)));
    json_object_set_new(object, "dormant", json_boolean(stream_is_dormant(stream)));
    set_count(object, "samples", stream->samples);
    set_count(object, "events", stream->events);
    set_count(object, "samples_per_second", client->samples_a_second);
    set_count(object, "dropped_samples", stream_dropped_samples(stream));
    return object;
}

static void set_counts(json_t *object, const struct sample_counts *counts)
{
    set_count(object, "samples", counts->samples);
    set_count(object, "events", counts->events);
    json_object_set_new(object, "cpu_seconds", json_real(counts->cpu_nanoseconds / 1e9));
    set_count(object, "lost_samples", counts->dropped + counts->unwritten);
    set_count(object, "dropped_samples", counts->dropped);
    set_count(object, "unwritten_samples", counts->unwritten);
}

static json_t *describe_service(const struct server *server, const struct service *service)
{
    size_t clients = 0, paused = 0;
    for (size_t i = 0; i < server->clients.count; i++) {
        const struct client *client = server->clients.items[i];
        if (client->state == CLIENT_RUNNING && client->session.stream.service == &service->counts) {
            clients++;
            paused += client_is_paused(client);
        }
    }
    json_t *object = json_object();
    set_text(object, "service", service->name);
    set_count(object, "clients", clients);
    set_count(object, "paused_clients", paused);
    set_count(object, "connections", service->clients_so_far);
    set_counts(object, &service->counts);
    return object;
}

static json_t *describe_store(const struct server *server)
{
    const struct collector *collector = &server->collector;
    const struct store *store = server->store;
    json_t *object = json_object();
    set_text(object, "path", collector->destination.path);
    int error = (store ? store_check(server->store) : 0) ?: collector->write_error;
    set_text(object, "error", error ? strerror(error) : NULL);
    set_count(object, "bytes", store ? store_size(store) : collector->totals.stored_bytes);
    if (store) {
        set_count(object, "max_bytes", store->max_size);
        set_count(object, "max_age_seconds", store->max_age);
        set_count(object, "segments", store->segments.files.count);
        set_count(object, "binary_bytes", store->binaries.size);
        set_count(object, "refused_binaries", store->binaries.refused);
        const struct kept_binaries *binaries = &store->binaries;
        set_count(object, "missing_binaries",
                  binaries_count(binaries->kept.items, binaries->kept.count, BINARY_MISSING));
        set_count(object, "times_emptied", store->times_emptied);
    }
    return object;
}

json_t *status_of_server(const struct server *server)
{
    json_t *clients = json_array();
    uint64_t samples_a_second = 0;
    for (size_t i = 0; i < server->clients.count; i++) {
        const struct client *client = server->clients.items[i];
        if (client->state == CLIENT_RUNNING) {
            json_array_append_new(clients, status_of_client(client));
            samples_a_second += client->samples_a_second;
        }
    }
    const struct collector_totals *totals = &server->collector.totals;
    json_t *object = json_object();
    set_text(object, "version", PACKAGE_VERSION);
    set_count(object, "pid", getpid());
    set_text(object, "socket", server->listener.address.sun_path);
    set_count(object, "uptime_seconds",
              (steady_time() - server->started_at) / MICROSECONDS_PER_SECOND);
    set_count(object, "connections", server->clients_so_far);
    set_count(object, "refused_connections", server->refused_connections);
    set_count(object, "connection_limit", server->client_limit);
    set_counts(object, &totals->counts);
    set_count(object, "samples_per_second", samples_a_second);
    set_count(object, "salvaged_samples", totals->salvaged_samples);
    set_count(object, "malformed_blocks", totals->malformed_blocks);
    set_count(object, "written_bytes", totals->stored_bytes);
    json_object_set_new(object, "store", describe_store(server));
    json_object_set_new(object, "clients", clients);
    json_t *services = json_array();
    for (size_t i = 0; i < server->services.list.count; i++)
        json_array_append_new(services, describe_service(server, server->services.list.items[i]));
    json_object_set_new(object, "services", services);
    return object;
}
