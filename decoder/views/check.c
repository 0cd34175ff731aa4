/* prof check: reads every block, and lists what is damaged or missing and where. */
#include "decoder/commands.h"
#include "decoder/model/figures.h"
#include "decoder/query/query.h"
#include "decoder/samples/reader.h"
#include "decoder/text/terminal.h"
#include "decoder/views/json.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

static const char help[] =
    "Usage: prof check [--json] [INPUT...]\n"
    "Verify every block of a profile, and list any damage with its offset and cause.\n"
    "\n"
    "      --json             write the findings as JSON\n"
    "  -h, --help             show this text\n"
    "\n"
    "%s"
    "The exit status is 0 if the input is whole, and 1 if any of it is damaged or\n"
    "missing. Zeros at the end, and samples that the program itself had to drop, are\n"
    "listed but are no damage.\n"
    "\n"
    "Example:  prof check prof.data\n";

struct finding {
    const char *kind;
    struct origin origin;
    uint64_t size;
    const char *cause;
};

struct check {
    struct string_pool strings;
    struct ordinals ordinals;
    struct sample_reader reader;
    struct source source;
    struct losses losses;
    ARRAY(struct finding) findings;
};

static void visit(void *context, const struct source_file *file, const struct scan_item *item)
{
    static const char *const kinds[] = {[SCAN_BLOCK] = "corrupt",
                                        [SCAN_NEWER] = "newer",
                                        [SCAN_CORRUPT] = "corrupt",
                                        [SCAN_TORN] = "torn",
                                        [SCAN_ZEROS] = "zeros"};
    struct check *check = context;
    if (reader_take(&check->reader, file, item) && item->kind == SCAN_BLOCK)
        return;
    const char *cause =
        item->kind == SCAN_BLOCK ? "the block passes its checksums, but is malformed" : item->cause;
    struct origin origin = {string_pool_text(&check->strings, file->name), item->offset};
    ARRAY_PUSH(&check->findings, ((struct finding){kinds[item->kind], origin, item->size, cause}));
}

static void add_gaps_and_losses(struct check *check)
{
    const struct sample_reader *reader = &check->reader;
    for (size_t i = 0; i < reader->gaps.count; i++) {
        const struct gap *gap = &reader->gaps.items[i];
        const struct profile_process *process = &reader->streams.streams.items[gap->stream].process;
        const char *cause = string_pool_format(
            &check->strings, "%s of %s (pid %u) should come before this block and %s not",
            figure_counted(gap->count, gap->of_blocks ? "block" : "sample").text, process->name,
            process->pid, gap->count == 1 ? "does" : "do");
        ARRAY_PUSH(&check->findings, ((struct finding){"gap", gap->origin, 0, cause}));
    }
    check->losses = reader_losses(reader, NULL);
    check->losses.unreadable_files = check->source.unreadable_files;
}

static bool is_whole(const struct losses *losses)
{
    return !losses_damaged_blocks(losses) && !losses->missing_blocks && !losses->missing_samples &&
           !losses->unreadable_files;
}

/* Allocations, compilations, pauses and the like. */
static uint64_t events_in(const struct sample_reader *reader)
{
    return reader->samples - reader->time_samples;
}

static void print_json(const struct check *check, bool whole)
{
    json_t *findings = json_array();
    for (size_t i = 0; i < check->findings.count; i++) {
        const struct finding *finding = &check->findings.items[i];
        json_array_append_new(findings,
                              json_pack("{ss ss so so ss}", "kind", finding->kind, "file",
                                        finding->origin.file, "offset",
                                        json_of_count(finding->origin.offset), "bytes",
                                        json_of_count(finding->size), "cause", finding->cause));
    }
    json_t *document = json_pack(
        "{sb so so so}", "whole", whole, "blocks", json_of_count(check->source.blocks), "bytes",
        json_of_count(check->source.bytes), "samples", json_of_count(check->reader.time_samples));
    json_object_set_new(document, "events", json_of_count(events_in(&check->reader)));
    json_set_losses(document, &check->losses);
    json_object_set_new(document, "findings", findings);
    json_print(document);
}

static void print_text(struct check *check, bool whole)
{
    struct string_pool *strings = &check->strings;
    for (size_t i = 0; i < check->findings.count; i++) {
        const struct finding *finding = &check->findings.items[i];
        const char *size =
            finding->size
                ? string_pool_format(strings, " (%s)", figure_counted(finding->size, "byte").text)
                : "";
        terminal_paragraph("", string_pool_format(strings, "%s, offset %" PRIu64 ": %s: %s%s",
                                                  finding->origin.file, finding->origin.offset,
                                                  finding->kind, finding->cause, size));
    }
    uint64_t events = events_in(&check->reader);
    printf("%s: %s%s%s in %s, %s.\n", whole ? "Whole" : "Damaged",
           figure_counted(check->reader.time_samples, "sample").text, events ? " and " : "",
           events ? figure_counted(events, "event").text : "",
           figure_counted(check->source.blocks, whole ? "block" : "intact block").text,
           figure_counted(check->source.bytes, "byte").text);
    if (check->losses.missing_samples)
        printf("Missing: %s.\n", figure_counted(check->losses.missing_samples, "sample").text);
    if (losses_dropped_samples(&check->losses))
        printf("Dropped by the program, and never written: %s.\n",
               figure_counted(losses_dropped_samples(&check->losses), "sample").text);
    if (check->losses.duplicate_samples)
        printf("Held twice, and counted once: %s.\n",
               figure_counted(check->losses.duplicate_samples, "sample").text);
}

static int check_inputs(int count, char **inputs, bool json)
{
    struct check check = {
        .reader = {.streams = {.strings = &check.strings},
                   .ordinals = &check.ordinals,
                   .unpacker = packed_reader_new()},
        .source = {.context = &check, .visit = visit},
    };
    bool readable = source_read_all(&check.source, count, inputs);
    reader_finish(&check.reader);
    add_gaps_and_losses(&check);
    bool whole = readable && is_whole(&check.losses);
    if (json)
        print_json(&check, whole);
    else if (readable || check.source.blocks)
        print_text(&check, whole);

    free(check.findings.items);
    reader_free(&check.reader);
    ordinals_free(&check.ordinals);
    string_pool_free(&check.strings);
    return whole ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_check(int argc, char **argv)
{
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {0}};
    bool json = false;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'h') {
            printf(help, query_input_help);
            return EXIT_SUCCESS;
        }
        if (option != 'j')
            errx(EXIT_USAGE, "'prof check --help' lists the options");
        json = true;
    }
    return check_inputs(argc - optind, argv + optind, json);
}
