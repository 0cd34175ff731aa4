/* What all sessions share: the packer, the destination of blocks, and the totals. */
#ifndef PROFD_COLLECTOR_H
#define PROFD_COLLECTOR_H

#include "format/block.h"
#include "format/packer.h"
#include "profd/gaps.h"
#include "profd/reserve.h"

/* Where blocks go. */
struct destination {
    /*
     * Takes a whole packed block and gives 0; or takes none of it and gives an errno. If `since` is
     * not NO_DEADLINE, the block says something about earlier samples, from that time on.
     */
    int (*append)(void *context, const struct block_header *header, struct bytes payload,
                  uint64_t since);
    void *context;
    const char *path;
    /* Whether it is shared by users who must not be able to write to each other's streams. */
    bool shared;
};

/* Counted for profd as a whole, and for each service. */
struct sample_counts {
    uint64_t samples;         /* stored, of time */
    uint64_t events;          /* stored, of any other metric */
    uint64_t cpu_nanoseconds; /* that the stored samples weigh */
    uint64_t dropped;         /* by clients, as their tallies report */
    uint64_t unwritten;       /* by profd, when a write failed */
};

struct collector_totals {
    struct sample_counts counts;
    uint64_t stored_bytes;
    uint64_t salvaged_samples;
    uint64_t unwritten_blocks;
    uint64_t malformed_blocks;
};

struct collector {
    struct destination destination;
    struct packer *packer;
    struct collector_totals totals;
    size_t pending_weight;     /* of all packs that are not yet written */
    size_t pooled_rings;       /* see rings.c */
    size_t perf_map_lines;     /* see perf_map_index.c */
    int write_error;           /* of the last write of a client's block */
    uint64_t unwritten_before; /* the count when writes began to fail */

    struct gaps gaps;
    struct reserve reserve;
    /* In steady time */
    uint64_t gaps_due_at; /* NO_DEADLINE if no gap waits to be written */
    uint64_t failing_since;
    uint64_t reserve_due_at;
};

struct collector collector_new(struct destination destination);
void collector_free(struct collector *collector);

/* Writes the pack as one block, or remembers it as lost. Gives what that added to the counts. */
struct sample_counts collector_write(struct collector *collector, const struct pack *pack,
                                     struct numbering *numbering, uint64_t since);

/* Tries to tell readers what was lost. Call it by `gaps_due_at`, and once more at the end. */
void collector_write_gaps(struct collector *collector, bool at_the_end);

/* Writes a note that belongs to no process. Gives 0 or an errno. */
int collector_note(struct collector *collector, const char *text);

void sample_counts_add(struct sample_counts *sum, struct sample_counts more);

#endif
