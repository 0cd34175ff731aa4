/* Two profiles side by side, by function name, so that a rebuild and new addresses do not matter.
 */
#ifndef DECODER_VIEWS_COMPARISON_H
#define DECODER_VIEWS_COMPARISON_H

#include "decoder/model/profile.h"

enum {
    OLD,
    NEW
};

struct difference {
    uint64_t values[2]; /* OLD and NEW */
    double change;
    double noise; /* a change no larger than this may be the luck of sampling */
};

struct compared_function {
    const char *name;
    const char *module;
    struct difference self;
    struct difference total;
    bool fails;
};

struct comparison {
    struct profile *profiles[2]; /* they own the strings */
    struct difference whole;
    ARRAY(struct compared_function) functions; /* real changes first, the largest at the top */
};

/* free() functions.items. */
struct comparison comparison_of(struct profile *old, struct profile *new, bool by_total);

bool difference_is_real(const struct difference *difference);

/*
 * Marks the functions that really grew by more than this fraction of the old profile, and counts
 * them. That is in self time; or, if no function did so but the whole profile did, in total time.
 */
size_t comparison_judge(struct comparison *comparison, double limit);

#endif
