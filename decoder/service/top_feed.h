/* What prof top shows: a running profd's counters, and the last seconds of its store. */
#ifndef DECODER_SERVICE_TOP_FEED_H
#define DECODER_SERVICE_TOP_FEED_H

#include "decoder/naming/binaries.h"
#include "decoder/query/query.h"

/* Starts as all zeros but for the first three fields. */
struct top_feed {
    const char *socket_path; /* NULL for the default */
    struct query query;
    uint64_t window; /* in microseconds */

    struct profile *profile; /* of the last update that worked */
    const char *daemon;      /* a line on profd, which the profile owns */
    struct binaries binaries;
};

/* False, after a message, if profd does not answer or its store cannot be read. */
bool top_feed_update(struct top_feed *feed);

void top_feed_free(struct top_feed *feed);

#endif
