#include "decoder/samples/reader.h"

#include "decoder/query/filter.h"
#include "decoder/query/times.h"
#include "decoder/samples/handover.h"
#include "format/store.h"

#include <stdlib.h>

/* No process has this many rings. Its ordinal 0 marks a start-up that has been counted. */
#define STARTUP_RING UINT16_MAX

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
    if (reader->block.samples_to_skip) {
        reader->block.samples_to_skip--;
        return;
    }
    note_times(reader, sample->time, sample->time);
    if (!reader->block.ring || reader->block.ring->ring != ring)
        reader->block.ring =
            ordinals_ring(reader->ordinals, reader->streams.streams.items[stream].id, ring);
    bool in_window = overlaps_window(reader, sample->time, sample->time);
    if (!ordinals_add(reader->block.ring, sample->ordinal,
                      in_window ? reader->block.origin : (struct origin){0})) {
        reader->accounts.items[stream].losses.duplicate_samples++;
        return;
    }
    /*
     * The ordinal was noted even for a sample outside the window. Times need not ascend, so
     * skipping it could look like a gap.
     */
    if (!in_window)
        return;
    reader->samples++;
    reader->time_samples += sample->metric == METRIC_TIME;
    account_take_sample(&reader->accounts.items[stream], sample);
    if (reader->receive)
        reader->receive(reader->context, stream, sample, stack);
}

static bool is_after_window(const struct sample_reader *reader, uint64_t time)
{
    return reader->until && time >= reader->until;
}

static bool take_tally(struct sample_reader *reader, const struct record *record)
{
    struct tally_record tally;
    if (!record_get_tally(record, &tally))
        return false;
    /* One that was read before would bring the process's start-up again. */
    if (!is_after_window(reader, tally.time) && !reader->block.is_resumed)
        account_take_tally(&reader->accounts.items[reader->block.stream], &tally, reader->since);
    return true;
}

/* An obstacle lasts, so one from before the window counts too. */
static bool take_obstacle(struct sample_reader *reader, const struct record *record)
{
    struct obstacle_record obstacle;
    if (!record_get_obstacle(record, &obstacle))
        return false;
    struct losses *losses = &reader->accounts.items[reader->block.stream].losses;
    if (obstacle.kind < OBSTACLE_COUNT && !is_after_window(reader, obstacle.time))
        losses->obstacles[obstacle.kind] = (struct obstacle_count){1, .error = obstacle.error};
    return true;
}

static bool take_gap(struct sample_reader *reader, const struct record *record)
{
    struct gap_record gap;
    if (!record_get_gap(record, &gap) || gap.ring > UINT16_MAX ||
        gap.first_ordinal + gap.count < gap.count)
        return false;
    if (gap.count && !reader->block.is_resumed && overlaps_window(reader, gap.time, gap.time)) {
        uint64_t stream = reader->streams.streams.items[reader->block.stream].id;
        struct ordinal_run lost = {gap.first_ordinal, gap.first_ordinal + gap.count - 1,
                                   reader->block.origin};
        ordinals_add_unstored(ordinals_ring(reader->ordinals, stream, gap.ring), lost);
        reader->block.ring = NULL; /* the rings may have moved */
    }
    return true;
}

static bool take_merged(struct sample_reader *reader, const struct record *record)
{
    struct merged_record merged;
    if (!record_get_merged(record, &merged))
        return false;
    struct cursor parts = cursor_over(merged.parts);
    for (uint64_t offset = 0; parts.left;) {
        offset += cursor_varint(&parts);
        uint64_t samples = cursor_varint(&parts);
        if (offset < reader->block.read_to) {
            reader->block.samples_to_skip += samples;
            reader->block.is_resumed = true;
        }
    }
    return !parts.failed;
}

static bool take_run(struct sample_reader *reader, const struct record *record)
{
    struct run_record run;
    if (!record_get_run(record, &run))
        return false;
    uint32_t number = intern(&reader->run_index, &run.start_time, sizeof run.start_time);
    if (number == reader->runs.count)
        ARRAY_PUSH(&reader->runs, run);
    else if (run.end_time)
        reader->runs.items[number] = run;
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
    static bool (*const takers[])(struct sample_reader *, const struct record *) = {
        [RECORD_TALLY] = take_tally, [RECORD_NOTE] = take_note, [RECORD_OBSTACLE] = take_obstacle,
        [RECORD_GAP] = take_gap,     [RECORD_RUN] = take_run,   [RECORD_MERGED] = take_merged,
    };
    struct sample_reader *reader = context;
    bool ok =
        record->type < COUNT_OF(takers) && takers[record->type]
            ? takers[record->type](reader, record)
            : streams_define(&reader->streams, reader->block.stream, record, reader->block.store);
    reader->block.malformed |= !ok;
    if (ok && reader->receive_record)
        reader->receive_record(reader->context, reader->block.stream, record);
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
    reader->block.malformed = reader->block.is_resumed = false;
    reader->block.read_to = file->read_to;
    reader->block.samples_to_skip = 0;
    while (reader->block.stream >= reader->accounts.count)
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
        bool begins_inside = overlaps_window(reader, summary.first_time, summary.first_time);
        for (uint32_t part = 0; part < (block_merged_parts(&item->header) ?: 1u); part++)
            ordinals_add(&reader->accounts.items[reader->block.stream].sequences,
                         item->header.sequence + part,
                         begins_inside ? reader->block.origin : (struct origin){0});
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

/*
 * Whether the input should have the stream from its start, so that anything before its first sample
 * is lost. It need not if the window begins later, or if a store has been trimmed since.
 */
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

/* Blocks and samples outside the window have no origin, and a gap just before one is not reported.
 */
static void add_gaps(struct sample_reader *reader, struct gap gap, const struct ring_ordinals *seen)
{
    const struct ordinal_run *runs = seen->runs.items;
    for (size_t i = 0; i < seen->runs.count; i++) {
        if (i)
            gap.count = runs[i].first - runs[i - 1].last - 1;
        else
            gap.count = seen->written_off + (should_hold_start(reader, gap.stream)
                                                 ? runs->first
                                                 : ordinals_unstored_before(seen));
        gap.origin = runs[i].origin;
        if (gap.origin.file)
            add_gap(reader, gap);
    }
    gap.count = ordinals_unstored_after(seen);
    gap.origin = seen->unstored.origin;
    add_gap(reader, gap);
}

static void finish_ring(struct sample_reader *reader, struct ring_ordinals *ring)
{
    uint32_t stream = intern_find(&reader->streams.stream_index, &ring->stream, sizeof(uint64_t));
    if (stream == INTERN_ABSENT)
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

/* A follower meets a stream's counters anew after a restart of profd. */
static bool is_startup_new(struct sample_reader *reader, uint32_t stream)
{
    const uint64_t *counters = reader->accounts.items[stream].counters;
    if (!reader->resumes || !counters[COUNTER_STARTUP_NANOSECONDS])
        return true;
    uint64_t id = reader->streams.streams.items[stream].id;
    return ordinals_add(ordinals_ring(reader->ordinals, id, STARTUP_RING), 0, (struct origin){0});
}

static void finish_stream(struct sample_reader *reader, uint32_t stream)
{
    struct stream_account *account = &reader->accounts.items[stream];
    const struct profile_process *process = &reader->streams.streams.items[stream].process;
    add_gaps(reader, (struct gap){.of_blocks = true, .stream = stream}, &account->sequences);
    account_close(account, process, should_hold_start(reader, stream),
                  overlaps_window(reader, process->start_time, process->start_time) &&
                      is_startup_new(reader, stream));
}

void reader_finish(struct sample_reader *reader)
{
    for (size_t i = 0; i < reader->ordinals->rings.count; i++)
        finish_ring(reader, &reader->ordinals->rings.items[i]);
    for (size_t i = 0; i < reader->accounts.count; i++)
        finish_stream(reader, i);
    handover_settle(&reader->streams, reader->accounts.items);
}

/* Time that no process reported has no process and no moment, so filters on those leave it out. */
static void add_runs(struct losses *losses, const struct sample_reader *reader,
                     const struct query *query)
{
    bool has_all_processes = !query || !filter_looks_at_processes(query);
    for (size_t i = 0; i < reader->runs.count; i++) {
        const struct run_record *run = &reader->runs.items[i];
        losses->unfinished_runs += !run->end_time && !reader->resumes;
        if (has_all_processes && run->start_time >= reader->since &&
            !is_after_window(reader, run->end_time) &&
            run->cpu_nanoseconds > run->accounted_nanoseconds)
            losses->unreported += (double)(run->cpu_nanoseconds - run->accounted_nanoseconds);
    }
}

struct losses reader_losses(const struct sample_reader *reader, const struct query *query)
{
    struct losses losses = reader->damage;
    for (size_t i = 0; i < reader->accounts.count; i++) {
        const struct stream *stream = &reader->streams.streams.items[i];
        if (!query || !stream->has_process || filter_admits_process(query, &stream->process))
            losses_add(&losses, &reader->accounts.items[i].losses);
    }
    add_runs(&losses, reader, query);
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
    free(reader->runs.items);
    intern_free(&reader->note_index);
    intern_free(&reader->run_index);
}
