/* Turns an input (a file, a store, "-" or memory) into scanned items, in bounded memory. */
#ifndef DECODER_INPUT_SOURCE_H
#define DECODER_INPUT_SOURCE_H

#include "format/scanner.h"

#include <limits.h>

#define SEGMENT_END UINT64_MAX

/* All before this has been read. All zeros is the beginning. */
struct follower_position {
    char segment[NAME_MAX + 1]; /* its name in the store; "" if the input is a file */
    uint64_t offset;            /* as the segment was before any merge; or SEGMENT_END */
};

/* The file that an item came from. */
struct source_file {
    const char *name;  /* for messages */
    const char *store; /* the directory that it is a segment of; or NULL */
    uint64_t read_to;  /* of a merged segment: the old offset up to which a follower had read */
};

struct source {
    void *context;
    void (*visit)(void *context, const struct source_file *file, const struct scan_item *item);
    uint64_t since; /* a store's segments that lie outside these times are skipped; */
    uint64_t until; /* 0 is no limit */

    /* What reading has found so far. */
    uint64_t blocks;
    uint64_t bytes;
    uint64_t unreadable_files;
    unsigned percent; /* of the store that is being read */
};

/*
 * Visits every item. False, after a message that says what the input seems to be, if it cannot be
 * read or has no whole block. Damage before the first whole block of a file is visited all the
 * same.
 */
bool source_read(struct source *source, const char *path);

/* Each of a command's inputs, or DEFAULT_INPUT if it has none. False if any one fails. */
bool source_read_all(struct source *source, int count, char *const *paths);

/* False, with errno set and no message, if it cannot be read. */
bool source_read_segment(struct source *source, const char *store, const char *name);

/*
 * Lets these inputs be read more than once: a pipe among them is copied to a temporary file.
 * False, after a message, if that fails.
 */
bool source_allow_rereading(int count, char *const *paths);

void source_read_memory(struct source *source, struct bytes bytes);

/*
 * Visits what has been added to one file or segment since `position`, and moves that on. A block
 * that may still be arriving is left for the next call. False if there was nothing new.
 */
bool source_read_more(struct source *source, const char *path, struct follower_position *position);

#endif
