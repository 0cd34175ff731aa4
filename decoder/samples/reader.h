/*
 * Takes in scanned items: keeps their definitions and notes, passes on each sample of the time
 * window once, and accounts for all that is damaged or missing.
 */
#ifndef DECODER_SAMPLES_READER_H
#define DECODER_SAMPLES_READER_H

#include "decoder/input/contents.h"
#include "decoder/input/source.h"
#include "decoder/query/query.h"
#include "decoder/samples/account.h"
#include "decoder/samples/streams.h"

/* Blocks of a stream, or samples of one of its rings, that should be there and are not. */
struct gap {
    bool of_blocks;
    uint32_t stream;
    uint16_t ring;
    uint64_t count;
    struct origin origin; /* the block after it, or the one that tells of it */
};

/* `stack` is as packed_visitor has it, or STACK_UNNUMBERED. */
typedef void sample_receiver(void *context, uint32_t stream, const struct sample *sample,
                             uint32_t stack);

/* Starts as all zeros but for the first group of fields. */
struct sample_reader {
    struct streams streams; /* with its `strings` set */
    struct ordinals *ordinals;
    struct packed_reader *unpacker;
    sample_receiver *receive; /* or NULL */
    /* Or NULL. It gets each record but the samples, once the reader has taken it in. */
    void (*receive_record)(void *context, uint32_t stream, const struct record *record);
    void *context;
    uint64_t since;
    uint64_t until; /* 0 for no limit */
    bool resumes;   /* what came before is no loss, since an earlier reader had it */

    struct losses damage; /* losses that belong to no single stream */
    ARRAY(struct stream_account) accounts;
    ARRAY(struct gap) gaps;
    ARRAY(const char *) notes;
    ARRAY(struct run_record) runs;
    uint64_t samples;      /* in the window, of any metric */
    uint64_t time_samples; /* those of METRIC_TIME */
    uint64_t first_time;   /* of any sample, in the window or not */
    uint64_t last_time;

    struct intern_table note_index;
    struct intern_table run_index;
    uint64_t store_begins; /* before this, a store may have been trimmed */
    struct {
        const char *store;
        struct origin origin;
        uint32_t stream;
        struct ring_ordinals *ring;
        bool malformed;
        /* Of a merged block, which a follower may have read in part before the merge. */
        uint64_t read_to;
        uint64_t samples_to_skip;
        bool is_resumed;
    } block; /* that is being read */
};

/* False if the item is a block that passed its checksum but is malformed. */
bool reader_take(struct sample_reader *reader, const struct source_file *file,
                 const struct scan_item *item);

/* Call it once, after the last item: it completes the gaps and each stream's losses. */
void reader_finish(struct sample_reader *reader);

/* After that: what was lost in all. With a `query`, only of the processes that it admits. */
struct losses reader_losses(const struct sample_reader *reader, const struct query *query);

void reader_free(struct sample_reader *reader);

#endif
