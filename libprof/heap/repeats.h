/*
 * Finds the loops that allocate from one stack over and over, so that fewer of their samples need
 * be walked. They have had thousands, so each still has a small error. It takes no lock: whichever
 * factor a race gives, the samples that are kept are weighed by it.
 */
#ifndef LIBPROF_HEAP_REPEATS_H
#define LIBPROF_HEAP_REPEATS_H

#include "libprof/companion.h"
#include "libprof/signal/heap/sites.h"

#define REPEAT_HASH_BITS 10

/* It starts as all zeros. */
struct repeats {
    struct repeat {
        _Atomic uintptr_t caller;
        _Atomic uint32_t factor;
        uint32_t count; /* of its samples in a row that were of this site */
        uint64_t site_hash;
    } callers[1 << REPEAT_HASH_BITS];
};

/* By how much this caller's samples may be thinned: 1 or more. */
uint32_t repeats_factor(const struct repeats *repeats, uintptr_t caller);

/* Notes the site that a sample turned out to have. This one needs the heap's lock. */
void repeats_note(struct repeats *repeats, const struct prof_block *block, const struct site *site);

#endif
