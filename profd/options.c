#include "config.h"

#include "profd/options.h"

#include "common/duration.h"
#include "common/units.h"

#include <err.h>
#include <getopt.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXIT_USAGE        2
#define DEFAULT_MAX_SIZE  (UINT64_C(1) << 30)
#define DEFAULT_MAX_AGE   (UINT64_C(14) * 24 * 3600)
#define SMALLEST_STORE    (64u << 10)
#define LARGEST_STORE     1e18
#define SMALLEST_BARE_AGE 3600

static const char help[] =
    "Usage: profd [OPTION...] --store DIR\n"
    "       profd [OPTION...] --output FILE\n"
    "Collect samples from programs that run with libprof, until SIGTERM or SIGINT.\n"
    "\n"
    "  --store DIR         keep samples, and the binaries that name them, in DIR\n"
    "  --max-size BYTES    remove the oldest to stay within this (default 1GiB)\n"
    "  --max-age DURATION  remove what is older than this (default 14d)\n"
    "  --output FILE       append samples to one file instead, with no limits\n"
    "  --pass-binaries FD  for prof record: pass clients' binaries on to this socket\n"
    "  --socket PATH       listen here (default $XDG_RUNTIME_DIR/profd.sock,\n"
    "                      or else /run/profd/profd.sock)\n"
    "  --group GROUP       let this group connect and read the store too\n"
    "  --verbose           log each client that comes and goes\n"
    "  --help, --version\n"
    "\n"
    "A socket that systemd passes is used in place of --socket.\n"
    "\n"
    "Example:\n"
    "  profd --store ~/profiles --max-size 500M --max-age 7d &\n"
    "  LD_PRELOAD=libprof.so PROF_SERVICE=api ./server &\n"
    "  prof report --service api --since 10m ~/profiles\n";

static const struct option known[] = {
    {"store", required_argument, NULL, 'd'},
    {"max-size", required_argument, NULL, 'z'},
    {"max-age", required_argument, NULL, 'a'},
    {"output", required_argument, NULL, 'o'},
    {"socket", required_argument, NULL, 's'},
    {"group", required_argument, NULL, 'g'},
    {"verbose", no_argument, NULL, 'v'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {"pass-binaries", required_argument, NULL, 'b'},
    {NULL, 0, NULL, 0},
};

static const struct unit_names size_units[] = {
    {" b byte bytes ", 1}, {"k ki kib ", 0x1p10},
    {"m mi mib ", 0x1p20}, {"g gi gib ", 0x1p30},
    {"t ti tib ", 0x1p40}, {"kb ", 1e3},
    {"mb ", 1e6},          {"gb ", 1e9},
    {"tb ", 1e12},         {0},
};

static uint64_t size_from(const char *text)
{
    const char *rest = text, *problem = NULL;
    double bytes = 0;
    if (strchr(text, ','))
        problem = AMBIGUOUS_COMMA;
    else if (!units_take(&rest, size_units, &bytes) || *rest)
        problem = "expected a number and a unit, such as 500M or 2GiB";
    else if (bytes > LARGEST_STORE)
        problem = "that is too large";
    else if (bytes < SMALLEST_STORE)
        problem = "a store needs at least 64K";
    if (problem)
        errx(EXIT_USAGE, "--max-size '%s': %s", text, problem);
    return bytes;
}

/* A bare number is seconds. But "7" more likely means days, and as seconds would empty a store. */
static uint64_t age_from(const char *text)
{
    const char *rest = text;
    double seconds;
    bool is_bare = units_take(&rest, (struct unit_names[]){{" ", 1}, {0}}, &seconds) && !*rest;
    if (is_bare && seconds >= 1 && seconds < SMALLEST_BARE_AGE)
        errx(EXIT_USAGE, "--max-age '%s' needs a unit: write %gd for days, %gh for hours or %gs",
             text, seconds, seconds, seconds);
    bool is_plain_seconds = is_bare && seconds <= DURATION_SECONDS_MAX;
    const char *problem = is_plain_seconds ? NULL : duration_parse(text, &seconds);
    if (problem || seconds < 1)
        errx(EXIT_USAGE, "--max-age '%s': %s", text, problem ?: "it must be at least 1s");
    return seconds;
}

static gid_t group_from(const char *text)
{
    const struct group *named = getgrnam(text);
    if (named)
        return named->gr_gid;
    unsigned long number = strtoul(text, NULL, 10);
    if (!*text || text[strspn(text, "0123456789")] || number >= (gid_t)-1)
        errx(EXIT_USAGE, "--group '%s': there is no such group", text);
    return number;
}

static const char *path_from(const char *text, const char *option)
{
    if (!*text)
        errx(EXIT_USAGE, "%s needs a path, and was given an empty one", option);
    return text;
}

static _Noreturn void print_and_exit(const char *text)
{
    if (fputs(text, stdout) < 0 || fflush(stdout))
        err(EXIT_FAILURE, "cannot write the output");
    exit(EXIT_SUCCESS);
}

static void take_option(struct options *options, int option)
{
    switch (option) {
    case 'd':
        options->store = path_from(optarg, "--store");
        break;
    case 'o':
        options->output = path_from(optarg, "--output");
        break;
    case 's':
        options->socket = path_from(optarg, "--socket");
        break;
    case 'z':
        options->max_size = size_from(optarg);
        break;
    case 'a':
        options->max_age = age_from(optarg);
        break;
    case 'g':
        options->group = group_from(optarg);
        break;
    case 'b':
        options->binaries_socket = (int)strtol(optarg, NULL, 10);
        break;
    case 'v':
        options->verbose = true;
        break;
    case 'h':
        print_and_exit(help);
    case 'V':
        print_and_exit("profd " PACKAGE_VERSION "\n");
    default:
        errx(EXIT_USAGE, "'profd --help' lists the options");
    }
}

struct options options_parse(int argc, char **argv)
{
    struct options options = {.group = -1};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;)
        take_option(&options, option);
    if (optind < argc)
        errx(EXIT_USAGE, "'%s' is not an option; 'profd --help' lists them", argv[optind]);
    if (!options.store == !options.output)
        errx(EXIT_USAGE, "give either --store DIR or --output FILE; see 'profd --help'");
    if (options.output && (options.max_size || options.max_age))
        errx(EXIT_USAGE, "--max-size and --max-age are limits of a --store, not of --output");
    options.max_size = options.max_size ?: DEFAULT_MAX_SIZE;
    options.max_age = options.max_age ?: DEFAULT_MAX_AGE;
    return options;
}
