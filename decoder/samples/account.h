/* One stream's account: its counters over the time window, and what it lost. */
#ifndef DECODER_SAMPLES_ACCOUNT_H
#define DECODER_SAMPLES_ACCOUNT_H

#include "decoder/model/profile.h"
#include "decoder/samples/ordinals.h"

/* Starts as all zeros. */
struct stream_account {
    bool in_store;
    struct ring_ordinals sequences; /* of its packed blocks */
    bool has_baseline;
    uint64_t baseline[COUNTER_COUNT]; /* the counters when the window began */
    uint64_t counters[COUNTER_COUNT];
    uint64_t samples; /* of any metric, in the window */

    /* These are complete after account_close(). */
    uint64_t startup; /* nanoseconds of exec and the loader, if they fall in the window */
    struct losses losses;
};

void account_take_sample(struct stream_account *account, const struct sample *sample);

/* `since` is the start of the window. The tally must be from before its end. */
void account_take_tally(struct stream_account *account, const struct tally_record *tally,
                        uint64_t since);

/*
 * Call it once the missing samples are counted. With `from_start` the counters count from zero,
 * and otherwise from the baseline.
 */
void account_close(struct stream_account *account, const struct profile_process *process,
                   bool from_start, bool with_startup);

#endif
