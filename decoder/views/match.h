/* Finds the function that a user means by a name, which need not be typed in full. */
#ifndef DECODER_VIEWS_MATCH_H
#define DECODER_VIEWS_MATCH_H

#include "decoder/model/totals.h"

struct match {
    const struct profile_function *function;
    const struct totals *totals;
};

typedef ARRAY(struct match) match_list;

/*
 * The function, once for each path that its module had, heaviest first. If no function fits the
 * name, or several do, the list is empty and a message has said so. `module` may be NULL. free()
 * its items.
 */
match_list match_function(const struct profile *profile, const struct totals *totals,
                          const char *name, const char *module);

#endif
