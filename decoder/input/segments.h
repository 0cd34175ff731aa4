/* Lists the segments of a store. */
#ifndef DECODER_INPUT_SEGMENTS_H
#define DECODER_INPUT_SEGMENTS_H

#include "common/array.h"
#include "format/store.h"

struct listed_segment {
    struct segment segment;
    char name[STORE_NAME_SIZE];
};

typedef ARRAY(struct listed_segment) segment_list;

/* In the order of reading. False, with errno set, if `store` is no readable directory. */
bool segments_list(const char *store, segment_list *list);

/* Whether a directory with no segments is a store all the same, and not just any folder. */
bool segments_is_store(const char *directory);

/* The store that a file is a segment of, for the caller to free; NULL if its name is no segment's.
 */
char *segments_store_of(const char *path);

/* DIRECTORY/NAME. free() it. */
char *path_join(const char *directory, const char *name);

#endif
