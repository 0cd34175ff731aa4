/* The prof command: picks a subcommand and sees that its output was written. */
#include "config.h"

#include "common/array.h"
#include "decoder/commands.h"

#include <err.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"record", command_record, "profile a command and all its descendants"},
    {"report", command_report, "show where the time went"},
    {"annotate", command_annotate, "show a function's time by source line or instruction"},
    {"diff", command_diff, "show what got slower or faster between two profiles"},
    {"export", command_export, "write a flame graph, or another tool's format"},
    {"check", command_check, "verify that a profile is whole"},
    {"dump", command_dump, "list a profile's blocks and records"},
    {"status", command_status, "show a running profd's clients and counters"},
    {"control", command_control, "pause, resume or change the rate of a profd's clients"},
    {"top", command_top, "show a running profd's hotspots, live"},
    {"push", command_push, "send a profile or store to Grafana Pyroscope"},
};

static void print_usage(FILE *stream)
{
    fputs("Usage: prof COMMAND [OPTION...] [ARGUMENT...]\n\n", stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\nTo begin:  prof record -- PROGRAM [ARGUMENT...]  and then  prof report\n"
          "'prof COMMAND --help' lists a command's options, and 'prof --version' the release.\n",
          stream);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (argc == 3 && !strcmp(argv[1], "help") && *argv[2] != '-') {
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (!strcmp(argv[1], "--version") || (argc == 3 && !strcmp(argv[2], "--version"))) {
        puts(PACKAGE_STRING);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(argv[1], commands[i].name) != 0)
            continue;
        /* getopt starts its messages with this, and so they match all others. */
        argv[1] = program_invocation_short_name;
        return commands[i].run(argc - 1, argv + 1);
    }
    warnx("'%s' is not a command; 'prof --help' lists them", argv[1]);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    /* Only the character set: numbers are written the same way everywhere. */
    setlocale(LC_CTYPE, "");
    int status = dispatch(argc, argv);
    if (fflush(stdout) || ferror(stdout))
        err(EXIT_FAILURE, "cannot write the output");
    return status;
}
