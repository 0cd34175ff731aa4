/* Self and total weight by function, or by anything else that a frame belongs to. */
#ifndef DECODER_MODEL_TOTALS_H
#define DECODER_MODEL_TOTALS_H

#include "decoder/model/profile.h"

struct totals {
    struct weight self;  /* as the leaf */
    struct weight total; /* anywhere on the stack; recursion counts once */
    struct time_parts self_parts;
    struct time_parts total_parts;
};

/* One for each of profile.functions. free() it. */
struct totals *totals_by_function(const struct profile *profile);

/* One for each group. `group_of_frame` has a group for each of profile.frames. free() it. */
struct totals *totals_by_group(const struct profile *profile, const uint32_t *group_of_frame,
                               size_t group_count);

/* The same, but an event counts at the code that caused it: an allocation at its line. */
struct totals *totals_by_source(const struct profile *profile, const uint32_t *group_of_frame,
                                size_t group_count);

#endif
