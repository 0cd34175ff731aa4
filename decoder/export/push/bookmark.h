/* The file in which prof push --follow keeps its position. Its lock keeps a second follower out. */
#ifndef DECODER_EXPORT_PUSH_BOOKMARK_H
#define DECODER_EXPORT_PUSH_BOOKMARK_H

#include "decoder/load/follower.h"

struct bookmark {
    char path[PATH_MAX];
    int descriptor;
    struct follower_position position;
};

/*
 * Opens or creates it, or exits with a message. If `path` is NULL it is in the user's folder for
 * state, under a name that is made from `identity`.
 */
void bookmark_open(struct bookmark *bookmark, const char *path, struct bytes identity);

/* False, with a message, if the position is not safely on disk. */
bool bookmark_save(struct bookmark *bookmark, const struct follower_position *position);

#endif
