/*
 * The layout of a store: a directory that one profd writes while any number of readers read.
 *
 *   NUMBER-FROM-UNTIL.prof    a segment: blocks, appended; once it is finished, replaced by one
 *                             that has the same samples in longer blocks
 *   binaries/UID/BUILD_ID     a copy of a binary that a process of that user ran
 *
 * Readers ignore other names. No file changes its name, but an old one may vanish at any moment.
 * Only the segment with the highest number grows. While it may, profd holds a write lock on it
 * (F_OFD_SETLK), and half a block at its end is still arriving, not torn.
 */
#ifndef FORMAT_STORE_H
#define FORMAT_STORE_H

#include "format/cursor.h"

#define STORE_BINARIES     "binaries"
#define STORE_BUILD_ID_MAX 64  /* bytes */
#define STORE_NAME_SIZE    160 /* holds any name or path made here, with its terminator */

/* Segments are read by ascending number. Their times overlap, since samples can arrive late. */
struct segment {
    uint64_t number;
    /* Every block's summary lies within these, both included. In whole seconds since 1970 UTC. */
    uint64_t from;
    uint64_t until;
};

void segment_name(const struct segment *segment, char name[static STORE_NAME_SIZE]);

/* False if this is not a segment's name. */
bool segment_parse(const char *name, struct segment *segment);

/* Whether it can hold a time from `first` to `last`, which are in microseconds. */
bool segment_overlaps(const struct segment *segment, uint64_t first, uint64_t last);

/* Whether this open segment is such a replacement. */
bool segment_is_merged(int file);

/* Orders segments by number, for qsort. */
int segment_compare(const void *left, const void *right);

/*
 * Where a binary is kept, relative to the store. `uid` is that of the process record of the stream
 * that needs it. False if the build id is empty or too long: such a binary is never kept.
 * profd does not look inside the file, so a reader must check its build id.
 */
bool store_binary_path(uint32_t uid, struct bytes build_id, char path[static STORE_NAME_SIZE]);

#endif
