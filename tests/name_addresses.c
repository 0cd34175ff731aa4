/*
 * Names the hexadecimal addresses on standard input, as prof would for a recording of this binary:
 *
 *     name_addresses RECORDED_PATH BUILD_ID [SYMBOLS_DIRECTORY...]
 *
 * With "-" for the build id, the file now at the path is taken to be the recorded one. The first
 * line of output is the problem, if any. Then each frame is a line: address, name, file, line and
 * start line, parted by tabs.
 */
#include "common/array.h"
#include "decoder/symbols/symbols.h"

#include <ctype.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A damaged binary's names can hold any byte. */
static void print_field(const char *text)
{
    for (putchar('\t'); text && *text; text++)
        putchar(isprint((unsigned char)*text) ? *text : '?');
}

static void print_chain(void *addresses, size_t index, const struct symbol_chain *chain)
{
    for (size_t i = 0; i < chain->depth; i++) {
        const struct symbol_frame *frame = &chain->frames[i];
        printf("%" PRIx64, ((uint64_t *)addresses)[index]);
        print_field(frame->name);
        print_field(frame->file);
        printf("\t%u\t%u\n", frame->line, frame->start_line);
    }
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: name_addresses RECORDED_PATH BUILD_ID [SYMBOLS_DIRECTORY...]");
    uint8_t build_id[64];
    struct binary_identity identity = {.path = argv[1], .build_id = {build_id, 0}};
    for (const char *hex = argv[2]; hex[0] && hex[1] && identity.build_id.size < sizeof build_id;
         hex += 2)
        build_id[identity.build_id.size++] = strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
    struct stat status;
    if (!stat(argv[1], &status)) {
        identity.file_size = status.st_size;
        identity.file_modified = status.st_mtim.tv_sec * 1000000 + status.st_mtim.tv_nsec / 1000;
    }

    ARRAY(uint64_t) addresses = {0};
    for (char line[64]; fgets(line, sizeof line, stdin);)
        ARRAY_PUSH(&addresses, strtoull(line, NULL, 16));

    struct symbol_search search = {(const char *const *)argv + 3, argc - 3, false};
    struct binary *binary = binary_open(&identity, &search);
    puts(binary_status(binary)->problem ?: "");
    binary_resolve(binary, addresses.items, addresses.count, SYMBOLS_INLINES, print_chain,
                   addresses.items);
    binary_close(binary);
    free(addresses.items);
    return 0;
}
