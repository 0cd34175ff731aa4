#include "decoder/export/push/options.h"

#include "decoder/commands.h"
#include "decoder/export/push/credentials.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define TENANT_VARIABLE  "PROF_PUSH_TENANT"
#define DEFAULT_RETRIES  10
#define DEFAULT_INTERVAL 10

static const char help[] =
    "Usage: prof push --url URL [OPTION...] [INPUT...]\n"
    "       prof push --url URL --follow [OPTION...] INPUT\n"
    "Send profiles to Grafana Pyroscope, as one series for each service, host and label set.\n"
    "\n"
    "      --url URL          the server, such as http://localhost:4040\n"
    "      --tenant ID        for X-Scope-OrgID (default $" TENANT_VARIABLE ")\n"
    "      --credentials FILE\n"
    "                         a file that holds USER:PASSWORD or a bearer token; without\n"
    "                         it, $" CREDENTIALS_VARIABLE " may hold the same\n"
    "      --tag KEY=VALUE    add a label to every series; can be repeated\n"
    "      --drop-label KEY   leave a label out of the series; can be repeated\n"
    "      --no-sample-counts\n"
    "                         send time or bytes alone, which makes half as many series\n"
    "      --backfill         also send samples that are an hour old or more, which a\n"
    "                         server takes only if it has been set up to\n"
    "      --retries N        how often to repeat a request while the server is busy or\n"
    "                         away (default 10; with --follow, without end)\n"
    "      --follow           keep sending what is added to INPUT, until SIGTERM or\n"
    "                         SIGINT; after a restart, go on from the same position\n"
    "      --interval SECONDS\n"
    "                         how long --follow waits for more (default 10)\n"
    "      --state FILE       where --follow keeps its position (default: in\n"
    "                         $STATE_DIRECTORY, $XDG_STATE_HOME/prof or ~/.local/state/prof)\n"
    "  -h, --help             show this text\n"
    "\n"
    "Example:  prof push --url http://localhost:4040 --tag region=eu --follow ~/profiles\n";

static uint32_t parse_count(const char *option, const char *text, const char *unit, long least)
{
    enum {
        COUNT_MAX = 3600
    };
    char *end;
    long count = strtol(text, &end, 10);
    if (end == text || (*end && strcasecmp(end, unit) != 0) || count < least || count > COUNT_MAX)
        errx(EXIT_USAGE, "%s takes a whole number from %ld to %d, not '%s'", option, least,
             COUNT_MAX, text);
    return count;
}

static void add_tag(struct series_options *series, const char *tag)
{
    if (*tag == '=' || !strchr(tag, '=') || !strchr(tag, '=')[1])
        errx(EXIT_USAGE, "--tag takes KEY=VALUE, not '%s'", tag);
    if (series->tags.count == SERIES_TAGS_MAX)
        errx(EXIT_USAGE, "a series has room for %d tags", SERIES_TAGS_MAX);
    ARRAY_PUSH(&series->tags, tag);
}

static bool take_option(struct push_options *options, int option)
{
    switch (option) {
    case 'u':
        options->server.url = optarg;
        return true;
    case 't':
        options->server.tenant = optarg;
        return true;
    case 'c':
        options->credentials_file = optarg;
        return true;
    case 'g':
        add_tag(&options->series, optarg);
        return true;
    case 'd':
        ARRAY_PUSH(&options->series.dropped_labels, optarg);
        return true;
    case 'n':
        return options->series.omits_counts = true;
    case 'b':
        return options->backfill = true;
    case 'r':
        options->server.retries = parse_count("--retries", optarg, "", 0);
        return true;
    case 'f':
        return options->follow = true;
    case 'i':
        options->interval = parse_count("--interval", optarg, "s", 1);
        return true;
    case 's':
        options->state_file = optarg;
        return true;
    case 'h':
        printf("%s\n%s\n%s", help, query_help, query_input_help);
        exit(EXIT_SUCCESS);
    default:
        return query_option(&options->query, option, optarg);
    }
}

static void check_server(struct server_options *server)
{
    if (!server->url)
        errx(EXIT_USAGE, "give the server's address, as in --url http://localhost:4040");
    /* No scheme is guessed: a wrong guess would send the credentials in the clear. */
    if (strncasecmp(server->url, "http://", 7) != 0 && strncasecmp(server->url, "https://", 8) != 0)
        errx(EXIT_USAGE, "the URL must begin with http:// or https://");
    if (strpbrk(server->url, "?# "))
        errx(EXIT_USAGE, "the URL can have a path, but no query, fragment or space");

    if (server->tenant && !*server->tenant)
        server->tenant = NULL;
    for (const char *at = server->tenant; at && *at; at++) {
        if (*at <= ' ' || *at > '~')
            errx(EXIT_USAGE, "a tenant's id is ASCII, with no spaces or line ends");
    }
}

struct push_options push_options_parse(int argc, char **argv)
{
    static const struct option known[] = {
        {"url", required_argument, NULL, 'u'},
        {"tenant", required_argument, NULL, 't'},
        {"credentials", required_argument, NULL, 'c'},
        {"tag", required_argument, NULL, 'g'},
        {"drop-label", required_argument, NULL, 'd'},
        {"no-sample-counts", no_argument, NULL, 'n'},
        {"backfill", no_argument, NULL, 'b'},
        {"retries", required_argument, NULL, 'r'},
        {"follow", no_argument, NULL, 'f'},
        {"interval", required_argument, NULL, 'i'},
        {"state", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        QUERY_OPTIONS,
        {0},
    };
    struct push_options options = {
        .server = {.tenant = getenv(TENANT_VARIABLE), .retries = RETRY_FOR_EVER},
    };
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (!take_option(&options, option))
            errx(EXIT_USAGE, "'prof push --help' lists the options");
    }
    options.input_count = argc - optind;
    options.inputs = argv + optind;

    check_server(&options.server);
    if (options.follow && (options.input_count != 1 || !strcmp(options.inputs[0], "-")))
        errx(EXIT_USAGE, "--follow takes one store or file");
    if (!options.follow && (options.state_file || options.interval))
        errx(EXIT_USAGE, "--state and --interval go with --follow");
    if (!options.follow && options.server.retries == RETRY_FOR_EVER)
        options.server.retries = DEFAULT_RETRIES;
    options.interval = options.interval ?: DEFAULT_INTERVAL;
    return options;
}

void push_options_free(struct push_options *options)
{
    query_free(&options->query);
    free(options->series.tags.items);
    free(options->series.dropped_labels.items);
}
