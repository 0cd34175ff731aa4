/* Reads a store or file that is still growing, a piece at a time, from a saved position. */
#ifndef DECODER_LOAD_FOLLOWER_H
#define DECODER_LOAD_FOLLOWER_H

#include "decoder/input/source.h"
#include "decoder/query/query.h"

struct follower;

/* `query` and `path` must outlive it. NULL, after a message, if the path cannot be read. */
struct follower *follower_new(const struct query *query, const char *path,
                              const struct follower_position *position);

/*
 * A profile of the whole blocks after the position, from one segment at most, and moves past them.
 * It may have no rows. NULL if there is nothing new yet. It prints nothing: see profile.losses.
 * Samples that a recent call gave are not given again, and binaries stay open between calls.
 */
struct profile *follower_next(struct follower *follower);

struct follower_position follower_position(const struct follower *follower);

void follower_free(struct follower *follower);

#endif
