/* Cuts a profile by series and time into requests that are within Pyroscope's default limits. */
#ifndef DECODER_EXPORT_PUSH_SENDER_H
#define DECODER_EXPORT_PUSH_SENDER_H

#include "decoder/export/push/series.h"
#include "decoder/export/push/server.h"

/* In microseconds. The server refuses what is an hour old; a minute is kept in hand. */
#define SENDER_BUCKET_WIDTH UINT64_C(10000000)
#define SENDER_AGE_MAX      UINT64_C(3540000000)

/* Set the first four fields, and zero the rest. */
struct sender {
    struct server *server;
    const struct series_options *series;
    bool backfill;      /* send what is older than SENDER_AGE_MAX too */
    uint32_t next_tick; /* see put_profile; any value will do */

    /* Samples, so far */
    uint64_t accepted;
    uint64_t rejected;
    uint64_t too_old;

    uint64_t ready_time; /* when the rate limit allows the next request */
    bool warned_of_labels;
};

/* Microseconds since 1970. */
uint64_t sender_now(void);

/* The profile has buckets of SENDER_BUCKET_WIDTH. False after a DELIVERY_FAILED. */
bool sender_send(struct sender *sender, const struct profile *profile);

#endif
