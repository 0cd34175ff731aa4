/*
 * Splits bytes into blocks, and finds the next block again after damage. The items that it gives
 * lie end to end and cover every byte. It does no I/O: the caller slides a window over the input.
 */
#ifndef FORMAT_SCANNER_H
#define FORMAT_SCANNER_H

#include "format/block.h"

/* A window that holds this much always lets the scanner move on. */
#define SCANNER_WINDOW_MIN (sizeof(struct block_header) + BLOCK_PAYLOAD_MAX)

enum scan_kind {
    SCAN_BLOCK,   /* whole, and of a version and type that can be read */
    SCAN_NEWER,   /* whole, but of another version or type */
    SCAN_CORRUPT, /* a block that fails a checksum, or bytes that are no block */
    SCAN_TORN,    /* the start of a block, and then the end of the input or only zeros */
    SCAN_ZEROS,   /* zeros up to the end, as a file system can leave after a power cut */
};

struct scan_item {
    enum scan_kind kind;
    uint64_t offset;
    uint64_t size;
    bool has_header; /* also true of a damaged block whose header passes its checksum */
    struct block_header header;
    struct bytes payload; /* of a whole block; it lies in the window */
    const char *cause;    /* what is wrong, in words; not set for SCAN_BLOCK */
};

/* Starts as all zeros, but for `offset` if the first window is not at the start of the input. */
struct scanner {
    uint64_t offset; /* of the window's first byte */
    bool in_damage;
    struct scan_item damage;
    uint64_t claimed_end;  /* where the damaged block should end; 0 if it looks like none */
    uint64_t nonzero_end;  /* just after the last byte of the damage that is not zero */
    uint64_t searched_end; /* of the last damaged block that was searched for other blocks */
};

/*
 * Takes the next item off the window. False if the window holds no more: then call again with what
 * is left of it and the bytes that follow, unless `is_last` said that it reaches the input's end.
 */
bool scanner_next(struct scanner *scanner, struct cursor *window, bool is_last,
                  struct scan_item *item);

#endif
