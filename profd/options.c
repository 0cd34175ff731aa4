#include "config.h"

#include "profd/options.h"

#include "profd/quantity.h"

#include <err.h>
#include <getopt.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXIT_USAGE       2
#define DEFAULT_MAX_SIZE (UINT64_C(1) << 30)
#define DEFAULT_MAX_AGE  (UINT64_C(14) * 24 * 3600)
#define SMALLEST_STORE   (64u << 10)

static const char help[] =
    "Usage: profd [OPTION...] --store DIR\n"
    "       profd [OPTION...] --output FILE\n"
    "Collect samples from programs that run with libprof, until SIGTERM or SIGINT.\n"
    "\n"
    "  --store DIR         keep samples, and the binaries that name them, in DIR\n"
    "  --max-size BYTES    remove the oldest to stay within this (default 1GiB)\n"
    "  --max-age DURATION  remove what is older than this (default 14d)\n"
    "  --output FILE       append samples to one file instead, with no limits\n"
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
    {"store", required_argument, NULL, 'd'},   {"max-size", required_argument, NULL, 'z'},
    {"max-age", required_argument, NULL, 'a'}, {"output", required_argument, NULL, 'o'},
    {"socket", required_argument, NULL, 's'},  {"group", required_argument, NULL, 'g'},
    {"verbose", no_argument, NULL, 'v'},       {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},       {NULL, 0, NULL, 0},
};

static uint64_t size_from(const char *text)
{
    uint64_t bytes;
    const char *problem = parse_size(text, &bytes);
    if (problem || bytes < SMALLEST_STORE)
        errx(EXIT_USAGE, "--max-size '%s': %s", text, problem ?: "a store needs at least 64K");
    return bytes;
}

static uint64_t age_from(const char *text)
{
    uint64_t seconds;
    const char *problem = parse_duration(text, &seconds);
    if (problem || !seconds)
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
