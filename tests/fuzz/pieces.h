/*
 * Turns a fuzzer's input into blocks, so that mutations get past the checksums and zstd.
 *
 * A piece is a byte for the stream, the sequence and the block's type; 14 bits of size and 2 of the
 * header's `ring`; and the contents. Those of a packed block are its summary and its columns.
 */
#ifndef TESTS_FUZZ_PIECES_H
#define TESTS_FUZZ_PIECES_H

#include "format/block.h"
#include "format/packed.h"

#include <sys/param.h>
#include <zstd.h>

static inline void put_piece(struct writer *file, struct block_header header, struct bytes contents)
{
    static uint8_t packed[1 << 17];
    struct packed_summary summary;
    if (header.type == BLOCK_PACKED && contents.size >= sizeof summary) {
        memcpy(&summary, contents.data, sizeof summary);
        summary.unpacked_size = contents.size - sizeof summary;
        memcpy(packed, &summary, sizeof summary);
        size_t size = ZSTD_compress(packed + sizeof summary, sizeof packed - sizeof summary,
                                    contents.data + sizeof summary, summary.unpacked_size, 1);
        contents = bytes_of(packed, sizeof summary + size);
    }
    block_seal(&header, contents);
    if (sizeof header + contents.size <= file->capacity - file->size) {
        writer_put(file, &header, sizeof header);
        writer_put(file, contents.data, contents.size);
    }
}

/* The blocks last until the next call. */
static inline struct bytes blocks_of_pieces(struct cursor input)
{
    static uint8_t blocks[1 << 18];
    struct writer file = writer_over(blocks, sizeof blocks);
    while (input.left) {
        uint8_t choice = cursor_fixed(&input, 1);
        size_t size = cursor_fixed(&input, 2);
        struct block_header header = {.type = 1 + choice % 3,
                                      .ring = size >> 14,
                                      .stream = choice >> 2 & 3,
                                      .sequence = choice >> 4};
        put_piece(&file, header, cursor_take(&input, MIN(size & 0x3fff, input.left)));
    }
    return writer_bytes(&file);
}

#endif
