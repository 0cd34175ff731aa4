#include "decoder/samples/reader.h"

#include "decoder/query/times.h"
#include "format/store.h"

#include <stdlib.h>

static bool overlaps_window(const struct intake *intake, uint64_t first, uint64_t last)
{
    return last >= intake->since && (!intake->until || first < intake->until);
}

static void note_times(struct intake *intake, uint64_t first, uint64_t last)
{
    if (!intake->first_time || first < intake->first_time)
        intake->first_time = first;
    if (last > intake->last_time)
        intake->last_time = last;
}

static void take_sample(void *context, uint16_t ring, const struct sample *sample, uint32_t stack)
{
    struct intake *intake = context;
    uint32_t stream = intake->block.stream;
    note_times(intake, sample->time, sample->time);
    if (!intake->block.ring || intake->block.ring->ring != ring)
        intake->block.ring =
            ledger_ring(intake->ledger, intake->streams.streams.items[stream].id, ring);
    if (!ledger_add(intake->block.ring, sample->ordinal, intake->block.origin)) {
        intake->accounts.items[stream].losses.duplicate_samples++;
        return;
    }
    /* Only now, since a ring's times need not ascend, and the window's edge would leave gaps. */
    if (!overlaps_window(intake, sample->time, sample->time))
        return;
    intake->samples++;
    if (intake->receive)
        intake->receive(intake->context, stream, sample, stack);
}

static bool take_tally(struct intake *intake, const struct record *record)
{
    struct tally_record tally;
    if (!record_get_tally(record, &tally))
        return false;
    if (intake->until && tally.time >= intake->until)
        return true;
    struct stream_account *account = &intake->accounts.items[intake->block.stream];
    bool is_baseline = !account->has_baseline || tally.time < intake->since;
    account->has_baseline = true;
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        if (tally.counters[i] > account->counters[i])
            account->counters[i] = tally.counters[i];
        if (is_baseline && tally.counters[i] > account->baseline[i])
            account->baseline[i] = tally.counters[i];
    }
    return true;
}

static bool take_note(struct intake *intake, const struct record *record)
{
    struct note_record note;
    if (!record_get_note(record, &note))
        return false;
    if (intern(&intake->note_index, note.text.data, note.text.size) == intake->notes.count)
        ARRAY_PUSH(&intake->notes, string_pool_bytes(intake->streams.strings, note.text));
    return true;
}

static void take_record(void *context, const struct record *record)
{
    struct intake *intake = context;
    bool ok;
    if (record->type == RECORD_TALLY)
        ok = take_tally(intake, record);
    else if (record->type == RECORD_NOTE)
        ok = take_note(intake, record);
    else
        ok = streams_define(&intake->streams, intake->block.stream, record, intake->block.store);
    intake->block.malformed |= !ok;
}

static void add_gap(struct intake *intake, struct gap gap)
{
    struct losses *losses = &intake->accounts.items[gap.stream].losses;
    *(gap.of_blocks ? &losses->missing_blocks : &losses->missing_samples) += gap.count;
    if (gap.count)
        ARRAY_PUSH(&intake->gaps, gap);
}

static void begin_block(struct intake *intake, const struct source_file *file,
                        const struct scan_item *item)
{
    intake->block.store = file->store;
    intake->block.origin =
        (struct origin){string_pool_text(intake->streams.strings, file->name), item->offset};
    intake->block.stream = streams_stream(&intake->streams, item->header.stream);
    intake->block.ring = NULL;
    intake->block.malformed = false;
    if (intake->block.stream == intake->accounts.count)
        ARRAY_EXTEND(&intake->accounts, 1)->in_store = file->store;

    struct segment segment;
    if (file->store && !intake->store_begins && segment_parse(basename(file->name), &segment))
        intake->store_begins = segment.from * MICROSECONDS_PER_SECOND;
}

static bool take_block(struct intake *intake, const struct scan_item *item)
{
    struct packed_summary summary;
    if (item->header.type == BLOCK_PACKED && packed_summarize(item->payload, &summary)) {
        bool in_window = overlaps_window(intake, summary.first_time, summary.last_time);
        ledger_add(&intake->accounts.items[intake->block.stream].sequences, item->header.sequence,
                   in_window ? intake->block.origin : (struct origin){0});
        /* Names that are appended at the end, with no samples, can be for any time. */
        if (!in_window && summary.samples) {
            note_times(intake, summary.first_time, summary.last_time);
            return true;
        }
    }
    struct packed_visitor visitor = {intake, take_record, take_sample};
    return contents_read(intake->reader, item, &visitor) && !intake->block.malformed;
}

bool intake_item(struct intake *intake, const struct source_file *file,
                 const struct scan_item *item)
{
    bool malformed = false;
    if (item->kind == SCAN_BLOCK) {
        begin_block(intake, file, item);
        malformed = !take_block(intake, item);
    }
    bool corrupt = malformed || item->kind == SCAN_CORRUPT;
    intake->damage.corrupt_blocks += corrupt;
    intake->damage.torn_tails += item->kind == SCAN_TORN;
    intake->damage.newer_blocks += item->kind == SCAN_NEWER;
    if (corrupt || item->kind == SCAN_TORN)
        intake->damage.damaged_bytes += item->size;
    return !malformed;
}

/* If so, all before its first block and first sample is lost, and not just out of our sight. */
static bool should_hold_start(const struct intake *intake, uint32_t stream)
{
    const struct stream_account *account = &intake->accounts.items[stream];
    uint64_t start = intake->streams.streams.items[stream].process.start_time;
    if (intake->resumes || start < intake->since)
        return false;
    bool has_first = !account->sequences.runs.count || !account->sequences.runs.items[0].first;
    return !account->in_store ||
           (start >= intake->store_begins && (has_first || intake->damage.corrupt_blocks));
}

/* A gap before a block that has no origin lies outside the window. */
static void add_gaps(struct intake *intake, struct gap gap, const struct ring_ledger *seen)
{
    const struct ordinal_run *runs = seen->runs.items;
    for (size_t i = 0; i < seen->runs.count; i++) {
        if (i)
            gap.count = runs[i].first - runs[i - 1].last - 1;
        else
            gap.count =
                seen->written_off + (should_hold_start(intake, gap.stream) ? runs->first : 0);
        gap.origin = runs[i].origin;
        if (gap.origin.file)
            add_gap(intake, gap);
    }
}

static void finish_ring(struct intake *intake, struct ring_ledger *ring)
{
    uint32_t stream = intern_find(&intake->streams.stream_index, &ring->stream, sizeof(uint64_t));
    if (stream == INTERN_ABSENT || !ring->runs.count)
        return;
    struct gap gap = {.stream = stream, .ring = ring->ring};
    if (!intake->resumes) {
        add_gaps(intake, gap, ring);
        return;
    }
    uint64_t missing = ledger_missing(ring);
    gap.count = missing > ring->reported ? missing - ring->reported : 0;
    ring->reported += gap.count;
    add_gap(intake, gap);
}

static void finish_stream(struct intake *intake, uint32_t stream)
{
    struct stream_account *account = &intake->accounts.items[stream];
    bool from_start = should_hold_start(intake, stream);
    add_gaps(intake, (struct gap){.of_blocks = true, .stream = stream}, &account->sequences);
    for (size_t i = 0; i < COUNTER_COUNT; i++) {
        bool lasts = i == COUNTER_THREADS_WITHOUT_PERF || i == COUNTER_THREADS_WITHOUT_CLOCK;
        account->losses.counters[i] =
            account->counters[i] - (from_start || lasts ? 0 : account->baseline[i]);
    }
}

void intake_finish(struct intake *intake)
{
    for (size_t i = 0; i < intake->accounts.count; i++)
        finish_stream(intake, i);
    for (size_t i = 0; i < intake->ledger->rings.count; i++)
        finish_ring(intake, &intake->ledger->rings.items[i]);
}

void intake_free(struct intake *intake)
{
    streams_free(&intake->streams);
    for (size_t i = 0; i < intake->accounts.count; i++)
        free(intake->accounts.items[i].sequences.runs.items);
    free(intake->accounts.items);
    free(intake->gaps.items);
    free(intake->notes.items);
    intern_free(&intake->note_index);
}
