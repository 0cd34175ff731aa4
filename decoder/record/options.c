#include "decoder/record/options.h"

#include "decoder/commands.h"

#include <err.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FREQUENCY_DEFAULT 999
#define FREQUENCY_MAX     10000

static const char help[] =
    "Usage: prof record [OPTION...] [--] COMMAND [ARGUMENT...]\n"
    "Profile COMMAND and all its descendants, until COMMAND ends.\n"
    "\n"
    "  -o, --output FILE     where to write (default prof.data); an older FILE\n"
    "                        becomes FILE.old\n"
    "  -F, --frequency HZ    samples a second in each thread, from 1 to 10000, such as\n"
    "                        99, 1k or 4kHz (default 999)\n"
    "      --wall            also sample threads while they sleep or wait\n"
    "      --alloc           also sample the allocations of Mono programs\n"
    "      --no-names        leave names out of the file, which ends the run sooner; its\n"
    "                        reports then need the binaries that ran\n"
    "  -q, --quiet           leave out the closing summary\n"
    "  -h, --help            show this text\n"
    "\n"
    "Signals are passed on to COMMAND, and Ctrl-C leaves a whole profile. The exit status\n"
    "is COMMAND's: 128+N if signal N ended it, 126 if it cannot be run, 127 if it is not\n"
    "found. If COMMAND succeeds and the profile cannot be written, it is 1.\n"
    "\n"
    "Example:  prof record -- make -j8  and then  prof report\n";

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

struct record_options record_options_parse(int argc, char **argv)
{
    static const struct option known[] = {
        {"output", required_argument, NULL, 'o'}, {"frequency", required_argument, NULL, 'F'},
        {"wall", no_argument, NULL, 'w'},         {"alloc", no_argument, NULL, 'a'},
        {"no-names", no_argument, NULL, 'N'},     {"quiet", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},         {0},
    };
    struct record_options options = {.output = "prof.data", .frequency = FREQUENCY_DEFAULT};
    /* The + stops at the command, whose options are its own. */
    for (int option; (option = getopt_long(argc, argv, "+o:F:qh", known, NULL)) != -1;) {
        switch (option) {
        case 'o':
            options.output = optarg;
            break;
        case 'F':
            options.frequency = parse_frequency(optarg);
            break;
        case 'w':
            options.wall_clock = true;
            break;
        case 'a':
            options.allocations = true;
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
    if (optind == argc)
        errx(EXIT_USAGE, "name a command to profile, as in: prof record -- ./program");
    options.command = argv + optind;
    return options;
}
