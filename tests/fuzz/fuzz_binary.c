/*
 * Names addresses of a binary: its symbols, Go's table, MiniDebugInfo, DWARF, and split DWARF.
 *
 * The input is the 16-bit size of the binary, the binary, and then a file that serves as both its
 * .dwp package and its .dwo file. The seeds are small programs with their code at 0x10000.
 */
#include "common/array.h"
#include "decoder/symbols/symbols.h"
#include "decoder/text/formatted.h"
#include "tests/fuzz/target.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define CODE_START    0x10000
#define ADDRESS_COUNT 64
#define ADDRESS_STEP  3

static const char *const names[] = {"app", "app.dwp", "app.dwo"};

/* Gives its path, to free(). */
static char *write_file(const char *folder, const char *name, struct bytes contents)
{
    char *path = FORMATTED("%s/%s", folder, name);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    assert(write(file, contents.data, contents.size) == (ssize_t)contents.size);
    assert(!futimens(file, (struct timespec[2]){{0}, {0}}) && !close(file));
    return path;
}

static void check_chain(void *received, size_t index, const struct symbol_chain *chain)
{
    assert(index == (*(size_t *)received)++ && chain->depth);
    for (size_t i = 0; i < chain->depth; i++) {
        const struct symbol_frame *frame = &chain->frames[i];
        const char *texts[] = {frame->name, frame->mangled_name, frame->file ?: "",
                               frame->start_file ?: "", frame->origin ?: ""};
        for (size_t j = 0; j < COUNT_OF(texts); j++)
            assert(strlen(texts[j]) < INT32_MAX);
    }
}

static void name_addresses(const char *path, size_t size)
{
    uint64_t addresses[ADDRESS_COUNT];
    for (size_t i = 0; i < ADDRESS_COUNT; i++)
        addresses[i] = CODE_START + i * ADDRESS_STEP;
    struct binary *binary = binary_open(&(struct binary_identity){path, .file_size = size},
                                        &(struct symbol_search){.offline = true});
    size_t received = 0;
    binary_resolve(binary, addresses, ADDRESS_COUNT, SYMBOLS_INLINES, check_chain, &received);
    assert(received == ADDRESS_COUNT);
    binary_close(binary);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = cursor_over(bytes_of(data, size));
    size_t wanted = cursor_fixed(&input, 2);
    struct bytes binary = cursor_take(&input, MIN(wanted, input.left));
    char folder[] = "/dev/shm/prof-fuzz-XXXXXX", *paths[COUNT_OF(names)];
    assert(mkdtemp(folder));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        paths[i] = write_file(folder, names[i], i ? bytes_of(input.at, input.left) : binary);
    name_addresses(paths[0], binary.size);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        unlink(paths[i]);
        free(paths[i]);
    }
    rmdir(folder);
    return 0;
}
