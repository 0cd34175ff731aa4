#include "decoder/naming/binaries.h"

#include "format/block.h"

#include <stdlib.h>

static void close_passing(struct binaries *binaries)
{
    if (binaries->passing)
        binary_close(binaries->passing);
    binaries->passing = NULL;
}

struct binary *binaries_open(struct binaries *binaries, const struct binary_definition *definition)
{
    struct binary_identity identity = {
        .path = definition->path,
        .build_id = definition->build_id,
        .file_size = definition->module.file_size,
        .file_modified = definition->module.file_modified,
        .kept_path = definition->kept_path,
    };
    uint64_t key[] = {block_checksum(bytes_of_text(identity.path, SIZE_MAX)),
                      block_checksum(bytes_of_text(identity.kept_path, SIZE_MAX)),
                      block_checksum(identity.build_id), identity.file_size,
                      identity.file_modified};
    uint32_t number = intern_find(&binaries->index, key, sizeof key);
    if (number != INTERN_ABSENT)
        return binaries->open.items[number];

    close_passing(binaries);
    if (binaries->open.count >= binaries->keep)
        binaries_close(binaries);
    struct binary *binary = binary_open(&identity, &binaries->search);
    /* One that was not found is looked for again, since profd may still be copying it. */
    if (binary_status(binary)->quality != NAMES_NONE) {
        intern(&binaries->index, key, sizeof key);
        ARRAY_PUSH(&binaries->open, binary);
    } else {
        binaries->passing = binary;
    }
    return binary;
}

void binaries_close(struct binaries *binaries)
{
    for (size_t i = 0; i < binaries->open.count; i++)
        binary_close(binaries->open.items[i]);
    close_passing(binaries);
    free(binaries->open.items);
    intern_free(&binaries->index);
    *binaries = (struct binaries){.search = binaries->search, .keep = binaries->keep};
}
