/* Cuts a profile by series and time into requests that are within Pyroscope's default limits. */
#ifndef DECODER_EXPORT_PUSH_SENDER_H
#define DECODER_EXPORT_PUSH_SENDER_H

#include "decoder/export/push/series.h"
#include "decoder/export/push/server.h"

/* In microseconds. The server refuses what is an hour old; we stop a minute short of that. */
#define SENDER_BUCKET_WIDTH UINT64_C(10000000)
#define SENDER_AGE_MAX      UINT64_C(3540000000)

/* Set the fields up to `backfill`, and zero the rest. */
struct sender {
    struct server *server;
    const struct server_options *server_options;
    const struct series_options *series;
    bool backfill; /* send what is older than SENDER_AGE_MAX too */

    /* Samples, so far */
    uint64_t accepted;
    uint64_t rejected;
    uint64_t too_old;

    uint64_t ready_time; /* when the rate limit allows the next request */
    bool warned_of_labels;
    struct intern_table timestamps; /* of recent profiles, each with a hash of its series */
};

/* Microseconds since 1970. */
uint64_t sender_now(void);

/* The profile has buckets of SENDER_BUCKET_WIDTH. False if the server cannot be used. */
bool sender_send(struct sender *sender, const struct profile *profile);

/* Frees what it has gathered, and its server. */
void sender_close(struct sender *sender);

#endif
