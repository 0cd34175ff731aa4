/* Which samples of each ring have been seen: it tells duplicates, and counts the gaps. */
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

struct ring_ledger {
    uint64_t stream;
    uint16_t ring;
    ARRAY(struct ordinal_run) runs; /* ascending, with a gap between each and the next */
    uint64_t written_off;           /* samples in old gaps that were closed to bound `runs` */
    uint64_t reported;              /* for the caller: of the missing, how many it has told of */
    uint32_t idle_rounds;
};

/* A zeroed ledger is empty. */
struct ledger {
    struct intern_table index;
    ARRAY(struct ring_ledger) rings;
};

/* Valid until the next call. */
struct ring_ledger *ledger_ring(struct ledger *ledger, uint64_t stream, uint16_t ring);

/* False if the ordinal was there already. */
bool ledger_add(struct ring_ledger *ring, uint64_t ordinal, struct origin origin);

/* The samples that lie between the first and the last that were seen, and were not seen. */
uint64_t ledger_missing(const struct ring_ledger *ring);

/* Ends a round of reading, and forgets the rings that have had no sample for `rounds` of them. */
void ledger_forget_idle(struct ledger *ledger, uint32_t rounds);

void ledger_free(struct ledger *ledger);

#endif
