#include "decoder/samples/reader.h"

#include "decoder/query/filter.h"
#include "decoder/query/times.h"
#include "format/store.h"

#include <stdlib.h>

static bool overlaps_window(const struct sample_reader *reader, uint64_t first, uint64_t last)
{
    return last >= reader->since && (!reader->until || first < reader->until);
}

static void note_times(struct sample_reader *reader, uint64_t first, uint64_t last)
{
    if (!reader->first_time || first < reader->first_time)
        reader->first_time = first;
    if (last > reader->last_time)
        reader->last_time = last;
}

static void take_sample(void *context, uint16_t ring, const struct sample *sample, uint32_t stack)
{
    struct sample_reader *reader = context;
    uint32_t stream = reader->block.stream;
    note_times(reader, sample->time, sample->time);
    if (!reader->block.ring || reader->block.ring->ring != ring)
        reader->block.ring =
            ordinals_ring(reader->ordinals, reader->streams.streams.items[stream].id, ring);
    if (!ordinals_add(reader->block.ring, sample->ordinal, reader->block.origin)) {
        reader->accounts.items[stream].losses.duplicate_samples++;
        return;
    }
    /* Only now, since a ring's times need not ascend, and the window's edge would leave gaps. */
    if (!overlaps_window(reader, sample->time, sample->time))
        return;
    reader->samples++;
    if (reader->receive)
        reader->receive(reader->context, stream, sample, stack);
}

static bool take_tally(struct sample_reader *reader, const struct record *record)
{
    struct tally_record tally;
    if (!record_get_tally(record, &tally))
        return false;
    if (reader->until && tally.time >= reader->until)
        return true;
    struct stream_account *account = &reader->accounts.items[reader->block.stream];
    bool is_baseline = !account->has_baseline || tally.time < reader->since;
    account->has_baseline = true;
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        if (tally.counters[i] > account->counters[i])
            account->counters[i] = tally.counters[i];
        if (is_baseline && tally.counters[i] > account->baseline[i])
            account->baseline[i] = tally.counters[i];
    }
    return true;
}

static bool take_note(struct sample_reader *reader, const struct record *record)
{
    struct note_record note;
    if (!record_get_note(record, &note))
        return false;
    if (intern(&reader->note_index, note.text.data, note.text.size) == reader->notes.count)
        ARRAY_PUSH(&reader->notes, string_pool_bytes(reader->streams.strings, note.text));
    return true;
}

static void take_record(void *context, const struct record *record)
{
    struct sample_reader *reader = context;
    bool ok;
    if (record->type == RECORD_TALLY)
        ok = take_tally(reader, record);
    else if (record->type == RECORD_NOTE)
        ok = take_note(reader, record);
    else
        ok = streams_define(&reader->streams, reader->block.stream, record, reader->block.store);
    reader->block.malformed |= !ok;
}

static void add_gap(struct sample_reader *reader, struct gap gap)
{
    struct losses *losses = &reader->accounts.items[gap.stream].losses;
    *(gap.of_blocks ? &losses->missing_blocks : &losses->missing_samples) += gap.count;
    if (gap.count)
        ARRAY_PUSH(&reader->gaps, gap);
}

static void begin_block(struct sample_reader *reader, const struct source_file *file,
                        const struct scan_item *item)
{
    reader->block.store = file->store;
    reader->block.origin =
        (struct origin){string_pool_text(reader->streams.strings, file->name), item->offset};
    reader->block.stream = streams_stream(&reader->streams, item->header.stream);
    reader->block.ring = NULL;
    reader->block.malformed = false;
    if (reader->block.stream == reader->accounts.count)
        ARRAY_EXTEND(&reader->accounts, 1)->in_store = file->store;

    struct segment segment;
    if (file->store && !reader->store_begins && segment_parse(basename(file->name), &segment))
        reader->store_begins = segment.from * MICROSECONDS_PER_SECOND;
}

static bool take_block(struct sample_reader *reader, const struct scan_item *item)
{
    struct packed_summary summary;
    if (item->header.type == BLOCK_PACKED && packed_summarize(item->payload, &summary)) {
        bool in_window = overlaps_window(reader, summary.first_time, summary.last_time);
        ordinals_add(&reader->accounts.items[reader->block.stream].sequences, item->header.sequence,
                     in_window ? reader->block.origin : (struct origin){0});
        /* Names that are appended at the end, with no samples, can be for any time. */
        if (!in_window && summary.samples) {
            note_times(reader, summary.first_time, summary.last_time);
            return true;
        }
    }
    struct packed_visitor visitor = {reader, take_record, take_sample};
    return contents_read(reader->unpacker, item, &visitor) && !reader->block.malformed;
}

bool reader_take(struct sample_reader *reader, const struct source_file *file,
                 const struct scan_item *item)
{
    bool malformed = false;
    if (item->kind == SCAN_BLOCK) {
        begin_block(reader, file, item);
        malformed = !take_block(reader, item);
    }
    bool corrupt = malformed || item->kind == SCAN_CORRUPT;
    reader->damage.corrupt_blocks += corrupt;
    reader->damage.torn_tails += item->kind == SCAN_TORN;
    reader->damage.newer_blocks += item->kind == SCAN_NEWER;
    if (corrupt || item->kind == SCAN_TORN)
        reader->damage.damaged_bytes += item->size;
    return !malformed;
}

/* If so, all before its first block and first sample is lost, and not just out of our sight. */
static bool should_hold_start(const struct sample_reader *reader, uint32_t stream)
{
    const struct stream_account *account = &reader->accounts.items[stream];
    uint64_t start = reader->streams.streams.items[stream].process.start_time;
    if (reader->resumes || start < reader->since)
        return false;
    bool has_first = !account->sequences.runs.count || !account->sequences.runs.items[0].first;
    return !account->in_store ||
           (start >= reader->store_begins && (has_first || reader->damage.corrupt_blocks));
}

/* A gap before a block that has no origin lies outside the window. */
static void add_gaps(struct sample_reader *reader, struct gap gap, const struct ring_ordinals *seen)
{
    const struct ordinal_run *runs = seen->runs.items;
    for (size_t i = 0; i < seen->runs.count; i++) {
        if (i)
            gap.count = runs[i].first - runs[i - 1].last - 1;
        else
            gap.count =
                seen->written_off + (should_hold_start(reader, gap.stream) ? runs->first : 0);
        gap.origin = runs[i].origin;
        if (gap.origin.file)
            add_gap(reader, gap);
    }
}

static void finish_ring(struct sample_reader *reader, struct ring_ordinals *ring)
{
    uint32_t stream = intern_find(&reader->streams.stream_index, &ring->stream, sizeof(uint64_t));
    if (stream == INTERN_ABSENT || !ring->runs.count)
        return;
    struct gap gap = {.stream = stream, .ring = ring->ring};
    if (!reader->resumes) {
        add_gaps(reader, gap, ring);
        return;
    }
    uint64_t missing = ordinals_missing(ring);
    gap.count = missing > ring->reported ? missing - ring->reported : 0;
    ring->reported += gap.count;
    add_gap(reader, gap);
}

static void finish_stream(struct sample_reader *reader, uint32_t stream)
{
    struct stream_account *account = &reader->accounts.items[stream];
    bool from_start = should_hold_start(reader, stream);
    add_gaps(reader, (struct gap){.of_blocks = true, .stream = stream}, &account->sequences);
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        bool lasts = i == COUNTER_THREADS_WITHOUT_PERF || i == COUNTER_THREADS_WITHOUT_CLOCK;
        account->losses.counters[i] =
            account->counters[i] - (from_start || lasts ? 0 : account->baseline[i]);
    }
}

void reader_finish(struct sample_reader *reader)
{
    for (size_t i = 0; i < reader->accounts.count; i++)
        finish_stream(reader, i);
    for (size_t i = 0; i < reader->ordinals->rings.count; i++)
        finish_ring(reader, &reader->ordinals->rings.items[i]);
}

struct losses reader_losses(const struct sample_reader *reader, const struct query *query)
{
    struct losses losses = reader->damage;
    for (size_t i = 0; i < reader->accounts.count; i++) {
        const struct stream *stream = &reader->streams.streams.items[i];
        if (!query || !stream->has_process || filter_admits_process(query, &stream->process))
            losses_add(&losses, &reader->accounts.items[i].losses);
    }
    return losses;
}

void reader_free(struct sample_reader *reader)
{
    streams_free(&reader->streams);
    packed_reader_free(reader->unpacker);
    for (size_t i = 0; i < reader->accounts.count; i++)
        free(reader->accounts.items[i].sequences.runs.items);
    free(reader->accounts.items);
    free(reader->gaps.items);
    free(reader->notes.items);
    intern_free(&reader->note_index);
}
