#include "decoder/service/prometheus.h"

#include "common/array.h"
#include "decoder/service/query.h"

struct family {
    const char *name; /* that of a counter ends in _total */
    const char *key;  /* in the status */
    const char *help;
};

static const struct family of_profd[] = {
    {"uptime_seconds", "uptime_seconds", "Time since profd started."},
    {"connection_limit", "connection_limit", "The most clients that profd takes at once."},
    {"refused_connections_total", "refused_connections", "Clients that were sent away."},
    {"malformed_blocks_total", "malformed_blocks", "Messages that could not be read whole."},
    {"salvaged_samples_total", "salvaged_samples", "Samples that were read from shared memory."},
    {"written_bytes_total", "written_bytes", "Bytes of blocks that were written."},
};

static const struct family of_store[] = {
    {"store_bytes", "bytes", "The size of the store."},
    {"store_max_bytes", "max_bytes", "The limit on the store's size."},
    {"store_max_age_seconds", "max_age_seconds", "The limit on the age of samples."},
    {"store_segments", "segments", "Segment files in the store."},
    {"store_binary_bytes", "binary_bytes", "The size of the kept binaries."},
    {"store_missing_binaries", "missing_binaries", "Sampled binaries that the store lacks."},
    {"store_refused_binaries_total", "refused_binaries", "Binaries that could not be kept."},
    {"store_emptied_total", "times_emptied", "Times that the store was removed or emptied."},
};

static const struct family of_service[] = {
    {"clients", "clients", "Processes that are connected."},
    {"paused_clients", "paused_clients", "Processes that prof control has paused."},
    {"connections_total", "connections", "Processes that have connected."},
    {"samples_total", "samples", "Samples of time that were stored."},
    {"events_total", "events", "Allocations, compilations and other events that were stored."},
    {"sampled_cpu_seconds_total", "cpu_seconds", "CPU time that the stored samples stand for."},
    {"dropped_samples_total", "dropped_samples", "Samples that clients had no room for."},
    {"unwritten_samples_total", "unwritten_samples", "Samples that profd could not write."},
};

static void print_heading(const char *name, const char *help)
{
    printf("# HELP profd_%s %s\n", name, help);
    printf("# TYPE profd_%s %s\n", name, strstr(name, "_total") ? "counter" : "gauge");
}

/* profd has already replaced the control characters in a service's name. */
static void print_label(const char *name, const char *value)
{
    printf("{%s=\"", name);
    for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
        if (*at == '\\' || *at == '"')
            printf("\\%c", *at);
        else
            putchar(*at);
    }
    fputs("\"}", stdout);
}

static void print_value(const json_t *value)
{
    if (json_is_real(value))
        printf(" %.9f\n", json_real_value(value));
    else
        printf(" %" JSON_INTEGER_FORMAT "\n", json_integer_value(value));
}

static void print_flag(const char *name, const char *help, bool value)
{
    print_heading(name, help);
    printf("profd_%s %d\n", name, value);
}

static void print_families(const json_t *object, const struct family *families, size_t count)
{
    for (const struct family *family = families; family < families + count; family++) {
        const json_t *value = json_object_get(object, family->key);
        if (!value)
            continue;
        print_heading(family->name, family->help);
        printf("profd_%s", family->name);
        print_value(value);
    }
}

static void print_by_service(const json_t *services, const struct family *family)
{
    print_heading(family->name, family->help);
    for (size_t i = 0; i < json_array_size(services); i++) {
        const json_t *service = json_array_get(services, i);
        printf("profd_%s", family->name);
        print_label("service", text_in(service, "service"));
        print_value(json_object_get(service, family->key));
    }
}

void prometheus_print(const json_t *status)
{
    print_flag("up", "Whether profd answered.", status);
    if (!status)
        return;
    const json_t *store = json_object_get(status, "store");
    print_heading("build_info", "The release of profd.");
    fputs("profd_build_info", stdout);
    print_label("version", text_in(status, "version"));
    puts(" 1");
    print_families(status, of_profd, COUNT_OF(of_profd));
    print_flag("store_failing", "Whether the last write failed.", *text_in(store, "error"));
    print_families(store, of_store, COUNT_OF(of_store));
    for (size_t i = 0; i < COUNT_OF(of_service); i++)
        print_by_service(json_object_get(status, "services"), &of_service[i]);
}
