/* Reads a number and its unit, such as "1.5 GiB" or "30m", against a table of units. */
#ifndef COMMON_UNITS_H
#define COMMON_UNITS_H

#include <stdbool.h>

#define AMBIGUOUS_COMMA "a comma could mark decimals or thousands; write 1.5 or 1500"

/* A table of these ends with a zeroed one. */
struct unit_names {
    const char *names; /* each is followed by a space; an empty one allows a bare number */
    double factor;
};

/*
 * Moves past a number, its unit in any case, and the spaces around them, and gives their product.
 * False, without moving, if they do not come next.
 */
bool units_take(const char **text, const struct unit_names *units, double *value);

#endif
