#include "decoder/record/options.h"

#include "common/byte_count.h"
#include "common/duration.h"
#include "decoder/commands.h"

#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FREQUENCY_DEFAULT 999
#define FREQUENCY_MAX     10000
#define SECONDS_MAX       (365 * 86400.0)
#define BLANKS            " \t\r\n"

static const char help[] =
    "Usage: prof record [OPTION...] [--] COMMAND [ARGUMENT...]\n"
    "  or:  prof record [OPTION...] -p PID[,PID...]\n"
    "  or:  prof record [OPTION...] -a\n"
    "Profile COMMAND and all its descendants, until COMMAND ends; or running processes\n"
    "and their new children, until Ctrl-C or their end.\n"
    "\n"
    "  -p, --pid PID,...     profile these running processes\n"
    "  -a, --all             profile every process on the machine; takes privilege\n"
    "      --duration TIME   record only so long, such as 10s or 2m; COMMAND runs on\n"
    "      --delay TIME      start recording only after so long\n"
    "      --sampler WHICH   inside (libprof, in the program), outside (perf events),\n"
    "                        or auto (default): inside wherever that can be\n"
    "  -o, --output FILE     where to write (default prof.data); an older FILE\n"
    "                        becomes FILE.old\n"
    "  -F, --frequency HZ    samples a second in each thread, from 1 to 10000, such as\n"
    "                        99, 1k or 4kHz (default 999)\n"
    "      --wall            also sample threads while they sleep or wait\n"
    "      --alloc[=BYTES]   also sample allocations, once in every BYTES (default\n"
    "                        128K), for the metrics alloc, live and peak\n"
    "      --locks           also time waits for locks, for the metrics lock and holder\n"
    "      --no-names        leave names out of the file, which ends the run sooner; its\n"
    "                        reports then need the binaries that ran\n"
    "  -q, --quiet           leave out the closing summary\n"
    "  -h, --help            show this text\n"
    "\n"
    "Signals are passed on to COMMAND, and Ctrl-C leaves a whole profile. The exit status\n"
    "is COMMAND's: 128+N if signal N ended it, 126 if it cannot be run, 127 if it is not\n"
    "found. If COMMAND succeeds and the profile cannot be written, it is 1.\n"
    "\n"
    "Examples: prof record -- make -j8  and then  prof report\n"
    "          prof record -p 1234 --duration 10s\n";

static unsigned parse_frequency(const char *text)
{
    char *unit;
    double hertz = strtod(text, &unit);
    unit += strspn(unit, " ");
    if (*unit == 'k' || *unit == 'K') {
        hertz *= 1000;
        unit++;
    }
    if (!strncasecmp(unit, "hz", 2))
        unit += 2;
    if (unit[strspn(unit, " \r\n")] || !strpbrk(text, "0123456789"))
        errx(EXIT_USAGE, "'%s' is not a frequency; write it like 999, 1k or 4kHz", text);
    if (!(hertz >= 1 && hertz <= FREQUENCY_MAX))
        errx(EXIT_USAGE, "the frequency must be from 1 to %d Hz, not '%s'", FREQUENCY_MAX, text);
    if (fabs(hertz - round(hertz)) > 1e-6)
        errx(EXIT_USAGE, "the frequency must be a whole number of Hz, not '%s'", text);
    return lround(hertz);
}

static double parse_time(const char *option, const char *text, bool may_be_zero)
{
    double seconds = 0;
    const char *fault = duration_parse(text, &seconds);
    if (!fault && seconds > SECONDS_MAX)
        fault = "the limit is 365 days";
    if (!fault && !may_be_zero && seconds < 1e-3)
        fault = "it must be at least 1ms";
    if (fault)
        errx(EXIT_USAGE, "%s '%s': %s", option, text, fault);
    return seconds;
}

/* 0 for the default. */
static uint64_t parse_alloc_interval(const char *text)
{
    uint64_t interval = text ? byte_count_parse(text) : 0;
    if (text && !interval)
        errx(EXIT_USAGE, "--alloc takes " BYTE_COUNT_EXPECTED ", not '%s'", text);
    return interval;
}

static enum sampler parse_sampler(const char *text)
{
    static const char *const names[] = {
        [SAMPLER_AUTO] = "auto", [SAMPLER_INSIDE] = "inside", [SAMPLER_OUTSIDE] = "outside"};
    const char *word = text + strspn(text, BLANKS);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        size_t size = strlen(names[i]);
        if (!strncasecmp(word, names[i], size) && !word[size + strspn(word + size, BLANKS)])
            return i;
    }
    errx(EXIT_USAGE, "--sampler is auto, inside or outside, not '%s'", text);
}

/* Commas, spaces or lines part them, as pgrep and pidof give them. */
static void parse_pids(struct record_options *options, const char *text)
{
    const char *next = text + strspn(text, "," BLANKS);
    if (!*next)
        errx(EXIT_USAGE, "-p was given no pid; if a command was to supply one, it found none");
    while (*next) {
        size_t digits = strspn(next, "0123456789"), gap = strspn(next + digits, "," BLANKS);
        long pid = strtol(next, NULL, 10);
        if (!digits || (!gap && next[digits]) || pid < 1 || pid > INT_MAX)
            errx(EXIT_USAGE, "-p takes pids such as 1234,5678, not '%s'; pgrep finds them by name",
                 text);
        ARRAY_PUSH(&options->pids, (pid_t)pid);
        next += digits + gap;
    }
}

static void check_target(struct record_options *options)
{
    bool attaches = options->pids.count || options->every_process;
    if (!attaches && !options->command)
        errx(EXIT_USAGE, "name a command to profile, as in: prof record -- ./program; or a running "
                         "process, as in: prof record -p 1234");
    if (options->pids.count && options->every_process)
        errx(EXIT_USAGE, "give -p or -a, not both");
    if (attaches && options->command)
        errx(EXIT_USAGE, "%s takes no command, but was given '%s'; --duration limits the time",
             options->every_process ? "-a" : "-p", options->command[0]);
    if (attaches && options->sampler == SAMPLER_INSIDE)
        errx(EXIT_USAGE, "a running process can only be sampled from outside");
    if (attaches)
        options->sampler = SAMPLER_OUTSIDE;
    if ((options->allocations || options->locks) && options->sampler == SAMPLER_OUTSIDE)
        errx(EXIT_USAGE, "%s needs libprof inside the program, so it takes a command, and not %s",
             options->allocations ? "--alloc" : "--locks",
             attaches ? "a running process" : "--sampler outside");
}

struct record_options record_options_parse(int argc, char **argv)
{
    static const struct option known[] = {
        {"output", required_argument, NULL, 'o'}, {"frequency", required_argument, NULL, 'F'},
        {"wall", no_argument, NULL, 'w'},         {"alloc", optional_argument, NULL, 'A'},
        {"locks", no_argument, NULL, 'L'},        {"pid", required_argument, NULL, 'p'},
        {"all", no_argument, NULL, 'a'},          {"duration", required_argument, NULL, 'd'},
        {"delay", required_argument, NULL, 'D'},  {"sampler", required_argument, NULL, 's'},
        {"no-names", no_argument, NULL, 'N'},     {"quiet", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},         {0},
    };
    struct record_options options = {
        .output = "prof.data", .frequency = FREQUENCY_DEFAULT, .arguments = argv + 1};
    /* The + stops at the command, whose options are its own. */
    for (int option; (option = getopt_long(argc, argv, "+o:F:p:aqh", known, NULL)) != -1;) {
        const char *value = optarg ?: "";
        switch (option) {
        case 'o':
            options.output = value;
            break;
        case 'F':
            options.frequency = parse_frequency(value);
            break;
        case 'w':
            options.wall_clock = true;
            break;
        case 'p':
            parse_pids(&options, value);
            /* An unquoted $(pgrep NAME) gives each pid as a word of its own. */
            while (optind < argc && *argv[optind] &&
                   !argv[optind][strspn(argv[optind], "0123456789,")])
                parse_pids(&options, argv[optind++]);
            break;
        case 'a':
            options.every_process = true;
            break;
        case 'd':
            options.duration = parse_time("--duration", value, false);
            break;
        case 'D':
            options.delay = parse_time("--delay", value, true);
            break;
        case 's':
            options.sampler = parse_sampler(value);
            break;
        case 'A':
            if (!optarg && optind < argc && byte_count_parse(argv[optind]))
                errx(EXIT_USAGE, "write --alloc=%s, with the equals sign", argv[optind]);
            options.allocations = true;
            options.alloc_interval = parse_alloc_interval(optarg);
            break;
        case 'L':
            options.locks = true;
            break;
        case 'N':
            options.no_names = true;
            break;
        case 'q':
            options.quiet = true;
            break;
        case 'h':
            fputs(help, stdout);
            exit(EXIT_SUCCESS);
        default:
            errx(EXIT_USAGE, "'prof record --help' lists the options");
        }
    }
    options.command = optind < argc ? argv + optind : NULL;
    check_target(&options);
    return options;
}
