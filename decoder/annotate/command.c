/* prof annotate: its options. */
#include "decoder/annotate/annotate.h"
#include "decoder/commands.h"
#include "decoder/load/load.h"
#include "decoder/text/terminal.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define CONTEXT_DEFAULT 3
#define CONTEXT_MAX     1000000

static const char help[] =
    "Usage: prof annotate [OPTION...] FUNCTION [INPUT...]\n"
    "Show a function's time by source line, with what each line calls or inlines.\n"
    "\n"
    "FUNCTION is a name from 'prof report'. Its scopes and parameters may be left out,\n"
    "and any part of it will do if only one function matches. Self is time in the line\n"
    "itself, Total adds its callees, and Share is its part of the function's total.\n"
    "\n"
    "  --asm                  show instructions instead of lines\n"
    "  -C, --context N        lines to show around each that has samples (default 3)\n"
    "  --module NAME          take the function from this program or library\n"
    "  --source-dir DIR       look for source files here too; may be repeated\n"
    "  --source-map OLD=NEW   read the source files that were under OLD from NEW;\n"
    "                         may be repeated\n"
    "  --color WHEN           auto, always or never\n"
    "  -h, --help             show this text\n";

static const char example[] = "Example: prof annotate --source-map /build/app=. parse_line\n";

static uint32_t parse_context(const char *text)
{
    char *end;
    long lines = strtol(text, &end, 10);
    if (end == text || end[strspn(end, " \r\n")] || lines < 0 || lines > CONTEXT_MAX)
        errx(EXIT_USAGE, "--context takes a number from 0 to %d, not '%s'", CONTEXT_MAX, text);
    return lines;
}

static void add_source_directory(struct source_search *search, const char *path)
{
    struct stat status;
    if (stat(path, &status))
        err(EXIT_USAGE, "--source-dir %s", path);
    if (!S_ISDIR(status.st_mode))
        errx(EXIT_USAGE, "--source-dir %s: not a directory", path);
    ARRAY_PUSH(&search->directories, path);
}

static void add_source_remapping(struct source_search *search, const char *text)
{
    if (!strchr(text, '='))
        errx(EXIT_USAGE, "--source-map takes OLD=NEW, such as /build/app=., not '%s'", text);
    ARRAY_PUSH(&search->remappings, text);
}

static struct annotate_options parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"asm", no_argument, NULL, 'a'},
        {"context", required_argument, NULL, 'C'},
        {"module", required_argument, NULL, 'm'},
        {"source-dir", required_argument, NULL, 'd'},
        {"source-map", required_argument, NULL, 'r'},
        {"color", required_argument, NULL, 'c'},
        {"help", no_argument, NULL, 'h'},
        QUERY_OPTIONS,
        {0},
    };
    struct annotate_options options = {.context = CONTEXT_DEFAULT};
    for (int option; (option = getopt_long(argc, argv, "C:h", known, NULL)) != -1;) {
        switch (option) {
        case 'a':
            options.instructions = true;
            break;
        case 'C':
            options.context = parse_context(optarg);
            break;
        case 'm':
            options.module = optarg;
            break;
        case 'd':
            add_source_directory(&options.sources, optarg);
            break;
        case 'r':
            add_source_remapping(&options.sources, optarg);
            break;
        case 'c':
            terminal_choose_color(optarg);
            break;
        case 'h':
            printf("%s%s\n%s\n%s", help, query_help, query_input_help, example);
            exit(EXIT_SUCCESS);
        default:
            if (!query_option(&options.query, option, optarg))
                errx(EXIT_USAGE, "'prof annotate --help' lists the options");
        }
    }
    return options;
}

/* Trims the argument where it lies, since a name copied from a report brings spaces along. */
static const char *function_argument(char *argument)
{
    char *name = argument ? argument + strspn(argument, " \t") : "";
    for (size_t length = strlen(name); length && strchr(" \t\r\n", name[length - 1]);)
        name[--length] = '\0';
    if (!*name)
        errx(EXIT_USAGE, "name a function, as in 'prof annotate main'; 'prof report' lists them");
    return name;
}

static int annotate_matches(const struct profile *profile, const char *name,
                            const struct annotate_options *options)
{
    struct totals *totals = totals_by_function(profile);
    match_list matches = match_function(profile, totals, name, options->module);
    annotate(profile, &matches, options);
    free(matches.items);
    free(totals);
    return matches.count ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_annotate(int argc, char **argv)
{
    struct annotate_options options = parse_options(argc, argv);
    const char *name = function_argument(argv[optind]);
    struct profile *profile = query_load(&options.query, argc - optind - 1, argv + optind + 1);
    int status = EXIT_FAILURE;
    if (profile) {
        status = annotate_matches(profile, name, &options);
        profile_free(profile);
    }
    query_free(&options.query);
    free(options.sources.remappings.items);
    free(options.sources.directories.items);
    return status;
}
