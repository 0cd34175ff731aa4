/* How users share anything that is limited, so that none of them can take it all. */
#ifndef PROFD_SHARE_H
#define PROFD_SHARE_H

#include <stdbool.h>
#include <stdint.h>

/* A user may have four fifths of what the other users leave. */
static inline bool share_allows(uint64_t wanted_by_user, uint64_t held_by_others, uint64_t limit)
{
    return held_by_others < limit && wanted_by_user <= (limit - held_by_others) / 5 * 4;
}

#endif
