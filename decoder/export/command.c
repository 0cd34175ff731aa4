/* prof export: writes a profile in a format that another tool reads. */
#include "decoder/commands.h"
#include "decoder/export/callgrind.h"
#include "decoder/export/folded.h"
#include "decoder/export/pprof.h"
#include "decoder/export/slice.h"
#include "decoder/export/speedscope.h"
#include "decoder/html/html.h"
#include "decoder/load/load.h"
#include "format/block.h"

#include <err.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT_NAMES "folded, pprof, speedscope, callgrind, svg, html or prof"

static const struct format {
    const char *name;
    const char *file_names; /* a pattern; the first format that matches is taken */
    void (*write)(FILE *, const struct profile *);
    void (*write_against)(FILE *, struct profile *, struct profile *base);
    enum query_detail detail;
    uint32_t time_buckets;
    size_t row_limit;
    bool spreads_samples;
    bool binary;
} formats[] = {
    {"html", "*.htm?(l)", .write_against = html_write_page, .time_buckets = HTML_TIME_BUCKETS,
     .row_limit = HTML_ROW_LIMIT, .spreads_samples = true},
    {"svg", "*.svg", .write_against = html_write_svg, .detail = DETAIL_FUNCTIONS},
    {"folded", "*.@(folded|collapsed|txt)", .write = folded_write, .detail = DETAIL_FUNCTIONS},
    {"pprof", "*.@(pprof|pb)?(.gz)", .write = pprof_write, .binary = true},
    {"speedscope", "*.@(json|speedscope)", .write = speedscope_write,
     .time_buckets = SPEEDSCOPE_BUCKETS},
    {"callgrind", "@(callgrind.*|*.callgrind?(.out))", .write = callgrind_write},
    {"prof", "*.prof", .binary = true}, /* it copies samples, and needs no profile */
};

static const char help[] =
    "Usage: prof export [--format FORMAT] [-o FILE] [OPTION...] [INPUT...]\n"
    "Write a flame graph, or a profile for another tool.\n"
    "\n"
    "FORMAT      for                                    told from a FILE named\n"
    "html        a browser: flame graph and timeline    *.html\n"
    "svg         a standalone flame graph               *.svg\n"
    "folded      flamegraph.pl and scripts              *.folded *.collapsed *.txt\n"
    "pprof       go tool pprof                          *.pprof *.pb.gz\n"
    "speedscope  speedscope                             *.json\n"
    "callgrind   KCachegrind and callgrind_annotate     callgrind.* *.callgrind\n"
    "prof        prof elsewhere: a slice, with names    *.prof\n"
    "\n"
    "  -f, --format FORMAT    one of those; needless if FILE's name tells\n"
    "  -o, --output FILE      write FILE instead of standard output\n"
    "      --base INPUT       html and svg: show what has changed since this profile\n"
    "  -h, --help             show this text\n"
    "\n"
    "Example:  prof export -o flames.html\n";

struct request {
    const struct format *format;
    const char *output; /* NULL for standard output */
    char *base;
    struct query query;
};

static const struct format *format_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (!strcasecmp(name, formats[i].name))
            return &formats[i];
    }
    errx(EXIT_USAGE, "'%s' is not a format; choose " FORMAT_NAMES, name);
}

static const struct format *format_of_file(const char *path)
{
    if (!path)
        errx(EXIT_USAGE, "give --format (" FORMAT_NAMES "), or a file such as -o profile.html");
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (!fnmatch(formats[i].file_names, basename(path), FNM_EXTMATCH | FNM_CASEFOLD))
            return &formats[i];
    }
    errx(EXIT_USAGE, "the name '%s' tells no format; give --format: " FORMAT_NAMES, path);
}

static void parse_options(struct request *request, int argc, char **argv)
{
    static const struct option known[] = {
        {"format", required_argument, NULL, 'f'},
        {"output", required_argument, NULL, 'o'},
        {"base", required_argument, NULL, 'b'},
        {"help", no_argument, NULL, 'h'},
        QUERY_OPTIONS,
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, "f:o:h", known, NULL)) != -1;) {
        if (option == 'f') {
            request->format = format_named(optarg);
        } else if (option == 'o') {
            request->output = strcmp(optarg, "-") ? optarg : NULL;
        } else if (option == 'b') {
            request->base = optarg;
        } else if (option == 'h') {
            printf("%s\n%s\n%s", help, query_help, query_input_help);
            exit(EXIT_SUCCESS);
        } else if (!query_option(&request->query, option, optarg)) {
            errx(EXIT_USAGE, "'prof export --help' lists the options");
        }
    }
}

/* A slip such as `-o prof.data` must not cost the user a recording. */
static bool is_recording(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (!file)
        return false;
    uint32_t magic;
    bool recording = fread(&magic, sizeof magic, 1, file) == 1 && magic == BLOCK_MAGIC;
    fclose(file);
    return recording;
}

static void settle_format(struct request *request)
{
    const struct format *format = request->format ?: format_of_file(request->output);
    if (request->base && !format->write_against)
        errx(EXIT_USAGE, "--base is for html and svg; 'prof diff' compares profiles as text");
    if (format->binary && !request->output && isatty(STDOUT_FILENO))
        errx(EXIT_USAGE, "%s is binary, and this is a terminal; give -o FILE", format->name);
    if (request->output && is_recording(request->output))
        errx(EXIT_FAILURE, "'%s' is a recording; it will not be overwritten", request->output);
    request->format = format;
    request->query.bucket_limit = format->time_buckets;
    request->query.row_limit = format->row_limit / (request->base ? 2 : 1);
    request->query.spreads_samples = format->spreads_samples;
    request->query.detail = format->detail;
}

static bool write_output(const struct request *request, struct profile *profile,
                         struct profile *base)
{
    FILE *stream = request->output ? fopen(request->output, "wb") : stdout;
    if (stream) {
        if (request->format->write)
            request->format->write(stream, profile);
        else
            request->format->write_against(stream, profile, base);
        if (stream == stdout)
            return true; /* main checks it */
        bool failed = ferror(stream);
        if (fclose(stream) == 0 && !failed)
            return true;
    }
    warn("cannot write '%s'", request->output);
    return false;
}

int command_export(int argc, char **argv)
{
    struct request request = {0};
    parse_options(&request, argc, argv);
    settle_format(&request);
    if (!request.format->write && !request.format->write_against) {
        bool sliced = slice_export(request.output, &request.query, argc - optind, argv + optind);
        query_free(&request.query);
        return sliced ? EXIT_SUCCESS : EXIT_FAILURE;
    }

    struct profile *profile = query_load(&request.query, argc - optind, argv + optind);
    struct profile *base =
        profile && request.base ? query_load(&request.query, 1, &request.base) : NULL;
    bool written = profile && (base || !request.base) && write_output(&request, profile, base);
    if (base)
        profile_free(base);
    if (profile)
        profile_free(profile);
    query_free(&request.query);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
