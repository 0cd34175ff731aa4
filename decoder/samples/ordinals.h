/* Remembers which samples of each ring were read, to drop repeats and to count what is missing. */
#ifndef DECODER_SAMPLES_ORDINALS_H
#define DECODER_SAMPLES_ORDINALS_H

#include "common/intern.h"

/* The block that a sample was read from. */
struct origin {
    const char *file;
    uint64_t offset;
};

/* Consecutive ordinals. */
struct ordinal_run {
    uint64_t first;
    uint64_t last;
    struct origin origin; /* of the first */
};

struct ring_ordinals {
    uint64_t stream;
    uint16_t ring;
    ARRAY(struct ordinal_run) runs; /* ascending, with a gap between each and the next */
    uint64_t written_off;           /* samples in old gaps that were closed to bound `runs` */
    uint64_t reported;              /* for the caller: of the missing, how many it has told of */
    uint32_t idle_rounds;
    struct ordinal_run unstored; /* from the first to the last that profd could not store */
    bool has_unstored;
};

/* Starts as all zeros. */
struct ordinals {
    struct intern_table index;
    ARRAY(struct ring_ordinals) rings;
};

/* Valid until the next call. */
struct ring_ordinals *ordinals_ring(struct ordinals *ordinals, uint64_t stream, uint16_t ring);

/* False if the ordinal was there already. */
bool ordinals_add(struct ring_ordinals *ring, uint64_t ordinal, struct origin origin);

/* Notes samples that profd could not store. A client may yet send them again. */
void ordinals_add_unstored(struct ring_ordinals *ring, struct ordinal_run lost);

/* Of those, the ones before the first sample that was seen, and the ones after the last. */
uint64_t ordinals_unstored_before(const struct ring_ordinals *ring);
uint64_t ordinals_unstored_after(const struct ring_ordinals *ring);

/* Both of those, and the gaps between the samples that were seen. */
uint64_t ordinals_missing(const struct ring_ordinals *ring);

/* Ends a round of reading, and forgets the rings that have had no sample for `rounds` of them. */
void ordinals_forget_idle(struct ordinals *ordinals, uint32_t rounds);

void ordinals_free(struct ordinals *ordinals);

#endif
