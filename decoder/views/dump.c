/* prof dump: every block and record as it lies in the input, with nothing named or added up. */
#include "decoder/commands.h"
#include "decoder/input/contents.h"
#include "decoder/input/source.h"
#include "decoder/query/query.h"
#include "decoder/text/progress.h"
#include "decoder/text/text.h"
#include "decoder/views/dump_records.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

static const char help[] =
    "Usage: prof dump [--blocks] [INPUT...]\n"
    "List a profile's blocks and records, for debugging. The layout may change.\n"
    "\n"
    "      --blocks           only the blocks, not what they hold\n"
    "  -h, --help             show this text\n"
    "\n"
    "%s"
    "A frame is shown as ID+OFFSET, where ID is that of a module or code record.\n"
    "\n"
    "Example:  prof dump prof.data | less\n";

struct dump {
    bool only_blocks;
    struct packed_reader *reader;
};

static void print_block(const struct scan_item *item)
{
    const struct block_header *header = &item->header;
    const char *type = header->type == BLOCK_RAW      ? "raw"
                       : header->type == BLOCK_PACKED ? "packed"
                                                      : "loose";
    printf("block offset=%" PRIu64 " bytes=%" PRIu64 " type=%s stream=%016" PRIx64
           " ring=%u sequence=%" PRIu64,
           item->offset, item->size, type, header->stream, header->ring, header->sequence);
    struct packed_summary summary;
    if (header->type == BLOCK_PACKED && packed_summarize(item->payload, &summary))
        printf(" samples=%u first=%" PRIu64 " last=%" PRIu64 " unpacked=%u", summary.samples,
               summary.first_time, summary.last_time, summary.unpacked_size);
    putchar('\n');
}

static void visit(void *context, const struct source_file *file, const struct scan_item *item)
{
    struct dump *dump = context;
    if (!item->offset) {
        fputs("file ", stdout);
        text_print(stdout, file->name, TEXT_UNLIMITED);
        putchar('\n');
    }
    if (item->kind != SCAN_BLOCK) {
        printf("skipped offset=%" PRIu64 " bytes=%" PRIu64 ": %s\n", item->offset, item->size,
               item->cause);
        return;
    }
    print_block(item);
    struct packed_visitor visitor = {.record = dump_record, .sample = dump_sample};
    if (!dump->only_blocks && !contents_read(dump->reader, item, &visitor))
        puts("  malformed");
}

int command_dump(int argc, char **argv)
{
    static const struct option options[] = {
        {"blocks", no_argument, NULL, 'b'}, {"help", no_argument, NULL, 'h'}, {0}};
    struct dump dump = {0};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'h') {
            printf(help, query_input_help);
            return EXIT_SUCCESS;
        }
        if (option != 'b')
            errx(EXIT_USAGE, "'prof dump --help' lists the options");
        dump.only_blocks = true;
    }
    progress_disable();
    dump.reader = packed_reader_new();
    struct source source = {.context = &dump, .visit = visit};
    bool readable = source_read_all(&source, argc - optind, argv + optind);
    packed_reader_free(dump.reader);
    return readable ? EXIT_SUCCESS : EXIT_FAILURE;
}
