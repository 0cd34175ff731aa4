/* The segments of a store: appends to the newest, starts another when due, removes the oldest. */
#ifndef PROFD_SEGMENTS_H
#define PROFD_SEGMENTS_H

#include "common/array.h"
#include "format/block.h"
#include "format/store.h"
#include "profd/folder.h"
#include "profd/worker.h"

struct segment_file {
    struct segment name;
    uint64_t size;
    uint64_t written_at; /* in seconds since 1970 */
};

struct segments {
    const struct folder *folder;
    uint64_t size_limit; /* of one segment */
    uint64_t lifetime;   /* seconds for which one is appended to */

    ARRAY(struct segment_file) files; /* oldest first */
    uint64_t size;                    /* of them all */
    uint64_t last_number;
    int newest; /* -1 unless the last of `files` is open */
    uint64_t opened_at;

    struct worker syncer;
    uint64_t sync_due_at; /* in steady time; NO_DEADLINE if all that was written has been synced */
};

/* The caller sets the first three fields. */
void segments_open(struct segments *segments);

/* Whether the segment that is open has been removed or cut. */
bool segments_newest_is_damaged(const struct segments *segments);

/* Closes the newest, and lists the folder again. */
void segments_rescan(struct segments *segments);

/*
 * Appends to a segment whose time range covers the block and `since`, opening one if need be. Gives
 * 0 or an errno.
 */
int segments_append(struct segments *segments, const struct block_header *header,
                    struct bytes payload, uint64_t since);

void segments_remove_oldest(struct segments *segments);

/* Of a segment that has been rewritten. */
void segments_note_size(struct segments *segments, uint64_t number, uint64_t size);

/* Starts to put what has been written on the disk. */
void segments_sync(struct segments *segments);

/* Takes note of the syncs that are done. */
void segments_collect(struct segments *segments, int milliseconds);

#endif
