/* Two sides compared by function name, so that a rebuild and new addresses do not matter. */
#ifndef DECODER_VIEWS_COMPARISON_H
#define DECODER_VIEWS_COMPARISON_H

#include "decoder/model/profile.h"

enum {
    OLD,
    NEW
};

/* One or more runs of the same work, or one period of a service's life. */
struct side {
    ARRAY(struct profile *) runs; /* they own the comparison's strings */
    double period;                /* in seconds, if amounts are compared as rates; or else 0 */
    const char *title;            /* what the side is of, such as "version=2"; or NULL */
};

struct difference {
    double values[2]; /* OLD and NEW: the mean of the runs, or the amount in a second */
    double change;
    double noise; /* a change no larger than this may be chance */
};

struct compared_function {
    const char *name;
    const char *module;
    struct difference self;
    struct difference total;
    bool fails;
};

struct comparison {
    const struct side *sides; /* OLD and NEW */
    struct difference whole;
    ARRAY(struct compared_function) functions; /* real changes first, the largest at the top */
    double
        slowdown; /* the factor by which everything took longer, which a verdict allows for; or 1 */
};

/* free() functions.items. */
struct comparison comparison_of(const struct side sides[static 2], bool by_total);

bool difference_is_real(const struct difference *difference);

#endif
