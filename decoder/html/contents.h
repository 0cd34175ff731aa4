/* What the page holds of a profile: stacks of functions, by lane and time bucket. */
#ifndef DECODER_HTML_CONTENTS_H
#define DECODER_HTML_CONTENTS_H

#include "decoder/html/lanes.h"

/* The page has no use for lines, labels or most flags, so it merges what differs only in those. */
struct page_row {
    uint32_t thread; /* a thread lane */
    uint32_t bucket;
    uint32_t off_cpu;
    uint32_t stack;
    uint32_t managed_stack; /* its stack in the managed view */
    struct weight weight;
};

struct page_contents {
    const struct profile *profile;
    struct lanes lanes;
    struct intern_table stacks;  /* of the profile's functions, root first; some have no row */
    ARRAY(struct page_row) rows; /* sorted by their fields, in order */
    uint64_t start_time;         /* of the first bucket */
    uint64_t bucket_width;
    uint32_t bucket_count;
    bool thinned;
};

/* A heap's buckets are the steps of its chart, and all its rows are in the first. */
static inline bool page_shows_heap(const struct profile *profile)
{
    return profile->heap.points.count > 0;
}

/* The rows have a managed view if the profile has its plain rows: see model/managed.h. */
struct page_contents page_contents_of(const struct profile *profile);

/* Keeps about this share of the rows, as model/thinning.h describes. False if none could go. */
bool page_contents_thin(struct page_contents *contents, double share);

void page_contents_free(struct page_contents *contents);

#endif
