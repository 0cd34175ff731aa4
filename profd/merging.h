/* Has each finished segment merged (merge.h), one at a time, and puts the result in its place. */
#ifndef PROFD_MERGING_H
#define PROFD_MERGING_H

#include "profd/segments.h"

struct merging {
    struct segments *segments;
    struct worker worker;
    uint64_t last_number; /* of the segments that have had their turn */
    uint64_t room;        /* that the merge under way may take on the disk */
};

void merging_open(struct merging *merging, struct segments *segments);

/* In seconds since 1970; NO_DEADLINE if no segment waits for its turn. */
uint64_t merging_due_at(const struct merging *merging);

/* Finishes a merge that is done, and starts one that is due. */
void merging_tend(struct merging *merging);

/* Does not wait: the segment keeps its blocks, and the next profd merges them. */
void merging_abandon(const struct merging *merging);

#endif
