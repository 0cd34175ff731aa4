/* prof status: a running profd's clients, rates, losses and store. */
#include "decoder/commands.h"
#include "decoder/model/figures.h"
#include "decoder/service/prometheus.h"
#include "decoder/service/query.h"
#include "decoder/text/table.h"
#include "decoder/text/text.h"
#include "decoder/views/json.h"

#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>

static const char help[] =
    "Usage: prof status [--json | --prometheus] [--socket PATH]\n"
    "Show a running profd's clients, rates, losses and store.\n"
    "\n"
    "  --socket PATH  profd's socket; by default $PROF_SOCKET, or else your own\n"
    "                 profd's, or else the system's\n"
    "  --json         print the same as JSON, for scripts and monitoring\n"
    "  --prometheus   print metrics, for node_exporter's textfile collector\n"
    "\n"
    "Example:  prof status --json | jq .lost_samples\n";

static struct short_text size_in(const json_t *object, const char *key)
{
    return metric_format(METRIC_ALLOC, count_in(object, key));
}

/* In the largest unit of which there are at least two. */
static struct short_text duration_in(const json_t *object, const char *key)
{
    static const struct {
        uint64_t seconds;
        const char *name;
    } units[] = {{86400, "day"}, {3600, "hour"}, {60, "minute"}, {1, "second"}};
    uint64_t seconds = count_in(object, key);
    size_t unit = 0;
    while (units[unit].seconds > 1 && seconds < 2 * units[unit].seconds)
        unit++;
    return figure_counted(seconds / units[unit].seconds, units[unit].name);
}

static void print_text_line(const char *label, const char *text)
{
    fputs(label, stdout);
    text_print(stdout, text, TEXT_UNLIMITED);
    putchar('\n');
}

static void print_store(const json_t *store)
{
    print_text_line("Store    ", text_in(store, "path"));
    printf("         %s", size_in(store, "bytes").text);
    if (json_object_get(store, "max_bytes"))
        printf(" of %s (%s of binaries), kept for %s", size_in(store, "max_bytes").text,
               size_in(store, "binary_bytes").text, duration_in(store, "max_age_seconds").text);
    putchar('\n');
    if (count_in(store, "times_emptied"))
        printf("         It was removed or emptied %s, and profd started it again\n",
               figure_counted(count_in(store, "times_emptied"), "time").text);
    if (*text_in(store, "error"))
        print_text_line("         The last write failed: ", text_in(store, "error"));
}

static void print_loss(const json_t *object, const char *key, const char *noun, const char *cause,
                       bool *first)
{
    if (!count_in(object, key))
        return;
    printf("%-9s%s %s\n", *first ? "Losses" : "", figure_counted(count_in(object, key), noun).text,
           cause);
    *first = false;
}

static void print_losses(const json_t *status)
{
    bool none = true;
    print_loss(status, "dropped_samples", "sample", "that clients had no room for", &none);
    print_loss(status, "unwritten_samples", "sample", "that profd could not write", &none);
    print_loss(status, "malformed_blocks", "malformed block", "from clients", &none);
    print_loss(status, "refused_connections", "connection", "refused; the log says why", &none);
    print_loss(json_object_get(status, "store"), "refused_binaries", "binary file",
               "not kept; the log says why", &none);
    if (none)
        puts("Losses   none");
}

static void print_clients(const json_t *clients)
{
    static const struct {
        const char *title, *key;
        enum {
            ID,
            COUNT,
            RATE,
            TEXT
        } kind;
    } columns[] = {
        {"Pid", "pid", ID},
        {"Uid", "uid", ID},
        {"Hz", "frequency", RATE},
        {"Samples", "samples", COUNT},
        {"A second", "samples_per_second", COUNT},
        {"Dropped", "dropped_samples", COUNT},
        {"Service", "service", TEXT},
        {"Program", "name", TEXT},
    };
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        table_column(&table, columns[i].title,
                     columns[i].kind == TEXT ? COLUMN_TEXT : COLUMN_FIGURE, false);
    for (size_t row = 0; row < json_array_size(clients); row++) {
        const json_t *client = json_array_get(clients, row);
        for (size_t i = 0; i < COUNT_OF(columns); i++) {
            const char *key = columns[i].key;
            struct short_text figure = figure_count(count_in(client, key));
            if (columns[i].kind == ID)
                snprintf(figure.text, sizeof figure.text, "%" PRIu64, count_in(client, key));
            if (columns[i].kind == RATE && json_is_true(json_object_get(client, "paused")))
                figure = (struct short_text){"paused"};
            if (columns[i].kind == RATE && json_is_true(json_object_get(client, "dormant")))
                figure = (struct short_text){"stopped"};
            table_cell(&table, STYLE_PLAIN,
                       columns[i].kind == TEXT ? text_in(client, key) : figure.text);
        }
    }
    putchar('\n');
    table_print(&table);
}

static void print_status(const json_t *status)
{
    const json_t *clients = json_object_get(status, "clients");
    printf("profd    pid %" PRIu64 ", up for %s\n", count_in(status, "pid"),
           duration_in(status, "uptime_seconds").text);
    print_text_line("Socket   ", text_in(status, "socket"));
    print_store(json_object_get(status, "store"));
    printf("Samples  %s stored, %s a second now\n", figure_count(count_in(status, "samples")).text,
           figure_count(count_in(status, "samples_per_second")).text);
    if (count_in(status, "events"))
        printf("Events   %s stored: allocations, compilations and the like\n",
               figure_count(count_in(status, "events")).text);
    printf("Clients  %s now, %s since the start\n", figure_count(json_array_size(clients)).text,
           figure_count(count_in(status, "connections")).text);
    print_losses(status);
    if (json_array_size(clients))
        print_clients(clients);
}

int command_status(int argc, char **argv)
{
    static const struct option options[] = {
        {"socket", required_argument, NULL, 's'},
        {"json", no_argument, NULL, 'j'},
        {"prometheus", no_argument, NULL, 'p'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *socket_path = NULL;
    bool as_json = false, as_metrics = false;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 's':
            socket_path = optarg;
            break;
        case 'j':
            as_json = true;
            break;
        case 'p':
            as_metrics = true;
            break;
        case 'h':
            fputs(help, stdout);
            return EXIT_SUCCESS;
        default:
            errx(EXIT_USAGE, "'prof status --help' lists the options");
        }
    }
    if (optind < argc)
        errx(EXIT_USAGE, "status takes no input; name a running profd with --socket PATH");
    if (as_json && as_metrics)
        errx(EXIT_USAGE, "give either --json or --prometheus");

    json_t *status = query_status(socket_path);
    int result = status ? EXIT_SUCCESS : EXIT_FAILURE;
    if (as_metrics)
        prometheus_print(status);
    else if (status && as_json)
        json_print(json_incref(status));
    else if (status)
        print_status(status);
    json_decref(status);
    return result;
}
