/* How users share anything that is limited, so that none of them can take it all. */
#ifndef PROFD_SHARE_H
#define PROFD_SHARE_H

#include <stdbool.h>
#include <stdint.h>

/* A user may have four fifths of what the other users leave. */
static inline bool share_allows(uint64_t wanted_by_user, uint64_t held_by_others, uint64_t limit)
{
    uint64_t left = held_by_others < limit ? limit - held_by_others : 0;
    return wanted_by_user <= left - left / 5;
}

#endif
