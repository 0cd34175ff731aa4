/* What all sessions share: the packer, the way out for blocks, and the count of what happened. */
#ifndef PROFD_COLLECTOR_H
#define PROFD_COLLECTOR_H

#include "format/block.h"
#include "format/packer.h"

/* Where blocks go. */
struct destination {
    /* Takes a whole packed block and gives 0; or takes none of it and gives an errno. */
    int (*append)(void *context, const struct block_header *header, struct bytes payload);
    void *context;
    const char *path;
    /* Whether it is shared by users who must not be able to write to each other's streams. */
    bool shared;
};

struct totals {
    uint64_t stored_samples;
    uint64_t stored_blocks;
    uint64_t stored_bytes;
    uint64_t salvaged_samples;
    uint64_t dropped_samples;   /* by clients, as they told */
    uint64_t unwritten_samples; /* by profd, when a write failed */
    uint64_t unwritten_blocks;
    uint64_t malformed_blocks;
};

struct collector {
    struct destination destination;
    struct packer *packer;
    struct totals totals;
    size_t pending_weight; /* of all packs that are not yet written */
    size_t pooled_rings;   /* see rings.c */
    int write_error;       /* of the last write */
    uint64_t failed_at;    /* the first write to fail since the last note about it */
    uint64_t noted_samples;
};

struct collector collector_new(struct destination destination);
void collector_free(struct collector *collector);

/* Writes the pack as one block, or counts it as lost. */
void collector_write(struct collector *collector, const struct pack *pack, uint64_t stream,
                     uint64_t sequence);

/* Tells readers of the blocks that were lost, if there are any and the note can be written. */
void collector_note_losses(struct collector *collector);

#endif
