#include "profd/gaps.h"

#include "profd/clock.h"

#include <stdlib.h>
#include <sys/param.h>

#define STREAMS_MAX        4096
#define RINGS_MAX          (1u << 18) /* of all streams */
#define RECORDS_WEIGHT_MAX 4096       /* of one stream */

struct numbering *numbering_new(uint64_t stream)
{
    struct numbering *numbering = allocated(malloc(sizeof *numbering));
    *numbering = (struct numbering){.stream = stream, .users = 1};
    return numbering;
}

struct numbering *numbering_share(struct numbering *numbering)
{
    numbering->users++;
    return numbering;
}

void numbering_release(struct numbering *numbering)
{
    if (!--numbering->users)
        free(numbering);
}

/* NULL past the limit. */
static struct stream_gaps *stream_of(struct gaps *gaps, struct numbering *numbering)
{
    for (size_t i = 0; i < gaps->streams.count; i++) {
        if (gaps->streams.items[i].numbering == numbering)
            return &gaps->streams.items[i];
    }
    if (gaps->streams.count == STREAMS_MAX)
        return NULL;
    struct stream_gaps *stream = ARRAY_EXTEND(&gaps->streams, 1);
    stream->numbering = numbering_share(numbering);
    stream->first_time = wall_time();
    return stream;
}

/* Definitions are of no use without their samples. */
static void keep_record(struct stream_gaps *stream, const struct record *record)
{
    bool is_wanted = record->type == RECORD_PROCESS || record->type == RECORD_OBSTACLE ||
                     record->type == RECORD_NOTE;
    if (is_wanted && stream->records.weight + record->whole.size <= RECORDS_WEIGHT_MAX)
        pack_add_record(&stream->records, record->whole);
    if (record->type != RECORD_TALLY || !record_get_tally(record, &stream->last_tally))
        return;
    if (!stream->has_tallies)
        stream->first_tally = stream->last_tally;
    stream->has_tallies = true;
}

static void add_sample(struct gaps *gaps, struct stream_gaps *stream, size_t ring,
                       const struct pack_sample *sample)
{
    if (ring >= stream->rings.count) {
        size_t more = ring + 1 - stream->rings.count;
        if (gaps->ring_count + more > RINGS_MAX) {
            gaps->unlisted_samples++;
            return;
        }
        gaps->ring_count += more;
        ARRAY_EXTEND(&stream->rings, more);
    }
    struct gap_record *gap = &stream->rings.items[ring];
    if (!gap->count)
        *gap = (struct gap_record){.ring = ring, .first_ordinal = sample->ordinal};
    uint64_t end = MAX(gap->first_ordinal + gap->count, sample->ordinal + 1);
    gap->first_ordinal = MIN(gap->first_ordinal, sample->ordinal);
    gap->count = end - gap->first_ordinal;
    gap->time = MAX(gap->time, sample->time);
    stream->first_time = MIN(stream->first_time, sample->time);
}

void gaps_add(struct gaps *gaps, struct numbering *numbering, const struct pack *lost)
{
    struct stream_gaps *stream = stream_of(gaps, numbering);
    if (!stream) {
        gaps->unlisted_samples += lost->samples.count;
        return;
    }
    struct cursor records = cursor_over(pack_records(lost));
    for (struct record record; record_next(&records, &record);)
        keep_record(stream, &record);
    for (size_t i = 0; i < lost->samples.count; i++) {
        const struct pack_sample *sample = &lost->samples.items[i];
        add_sample(gaps, stream, pack_kind_of(lost, sample)->ring, sample);
    }
}

struct pack gaps_pack(const struct stream_gaps *stream)
{
    struct pack pack = {0};
    struct cursor records = cursor_over(pack_records(&stream->records));
    for (struct record record; record_next(&records, &record);)
        pack_add_record(&pack, record.whole);
    if (stream->has_tallies) {
        PACK_PUT(&pack, record_put_tally, &stream->first_tally);
        PACK_PUT(&pack, record_put_tally, &stream->last_tally);
    }
    for (size_t i = 0; i < stream->rings.count; i++) {
        if (stream->rings.items[i].count)
            PACK_PUT(&pack, record_put_gap, &stream->rings.items[i]);
    }
    return pack;
}

void gaps_pop(struct gaps *gaps)
{
    struct stream_gaps *stream = &gaps->streams.items[--gaps->streams.count];
    gaps->ring_count -= stream->rings.count;
    numbering_release(stream->numbering);
    pack_free(&stream->records);
    free(stream->rings.items);
}
