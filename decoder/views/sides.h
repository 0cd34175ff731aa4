/* Loads the two sides of prof diff: runs, the times before and after a moment, or two labels. */
#ifndef DECODER_VIEWS_SIDES_H
#define DECODER_VIEWS_SIDES_H

#include "decoder/query/query.h"
#include "decoder/views/comparison.h"

/* Each fills zeroed sides and warns of their flaws. False, after a message, on failure. */

/* The first `old_count` paths are runs of OLD, and the rest of NEW. */
bool sides_of_runs(struct side sides[static 2], const struct query *query, int count,
                   char *const *paths, int old_count, bool as_rates);

bool sides_around_time(struct side sides[static 2], const struct query *query, int count,
                       char *const *paths, const char *time);

/* `values` is KEY=OLD,NEW. */
bool sides_by_label(struct side sides[static 2], const struct query *query, int count,
                    char *const *paths, const char *values);

void sides_free(struct side sides[static 2]);

#endif
