/* Remembers which samples could not be written, until gap records can say so. */
#ifndef PROFD_GAPS_H
#define PROFD_GAPS_H

#include "format/pack.h"

/* Numbers a stream's blocks. Two clients of one stream can overlap, and gaps outlive both. */
struct numbering {
    uint64_t stream; /* as it is stored */
    uint64_t next;
    unsigned users;
};

struct numbering *numbering_new(uint64_t stream);
struct numbering *numbering_share(struct numbering *numbering);
void numbering_release(struct numbering *numbering);

/* What is left of one stream's lost blocks. */
struct stream_gaps {
    struct numbering *numbering;
    uint64_t first_time;
    struct pack records; /* its process, obstacles and notes */
    bool has_tallies;
    struct tally_record first_tally, last_tally;
    ARRAY(struct gap_record) rings; /* by ring; `count` is 0 where nothing was lost */
};

/* Starts as all zeros. */
struct gaps {
    ARRAY(struct stream_gaps) streams;
    size_t ring_count;         /* of all streams */
    uint64_t unlisted_samples; /* lost, with no room left above to say whose they were */
};

/* Takes note of a pack that could not be written. */
void gaps_add(struct gaps *gaps, struct numbering *numbering, const struct pack *lost);

/* A new pack, which tells readers what the stream lost. */
struct pack gaps_pack(const struct stream_gaps *stream);

/* Forgets the last of the streams. */
void gaps_pop(struct gaps *gaps);

#endif
