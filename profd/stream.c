#include "profd/stream.h"

#include "format/batch_reader.h"
#include "format/store.h"
#include "profd/clock.h"

#include <sha2.h>
#include <stdlib.h>
#include <sys/param.h>

#define BLOCK_SPAN MICROSECONDS_PER_SECOND
/*
 * A block is cut when its samples span too long. Each cut repeats definitions, so their number is
 * limited.
 */
#define CUTS_A_MESSAGE_MAX     32
#define REPEATED_OBSTACLES_MAX 32
/* Bytes that wait in all packs. Past this, each message is written at once, and compresses less. */
#define PENDING_WEIGHT_MAX (24u << 20)

/* A client chooses its stream's id. Hashing in who it is keeps it from choosing another's. */
static uint64_t stored_id(struct peer peer, uint64_t claimed_id)
{
    uint64_t input[] = {peer.uid, peer.pid, claimed_id}, id;
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA2_CTX hash;
    SHA256Init(&hash);
    SHA256Update(&hash, (const uint8_t *)input, sizeof input);
    SHA256Final(digest, &hash);
    memcpy(&id, digest, sizeof id);
    return id | 1;
}

void stream_flush(struct stream *stream)
{
    if (!stream->pack.weight)
        return;
    stream->collector->pending_weight -= stream->pack.weight;
    jit_frames_name(&stream->jit, &stream->pack);
    struct sample_counts counts =
        collector_write(stream->collector, &stream->pack, stream->numbering, NO_DEADLINE);
    if (stream->service)
        sample_counts_add(stream->service, counts);
    pack_free(&stream->pack);
}

void stream_flush_late_names(struct stream *stream)
{
    for (uint64_t since = 0; since != NO_DEADLINE;) {
        struct pack pack = {0};
        pack_add_record(&pack, bytes_of(stream->process.items, stream->process.count));
        since = jit_frames_name_late(&stream->jit, &pack);
        if (since != NO_DEADLINE)
            collector_write(stream->collector, &pack, stream->numbering, since);
        pack_free(&pack);
    }
}

/* Every block repeats what is known of the process, since it may be the only one that is read. */
static void begin_block(struct stream *stream)
{
    if (stream->pack.weight)
        return;
    pack_add_record(&stream->pack, bytes_of(stream->process.items, stream->process.count));
    for (size_t i = 0; i < stream->obstacles.count; i++)
        PACK_PUT(&stream->pack, record_put_obstacle, &stream->obstacles.items[i]);
    stream->collector->pending_weight += stream->pack.weight;
}

static void add_record(struct stream *stream, struct bytes record)
{
    begin_block(stream);
    size_t before = stream->pack.weight;
    pack_add_record(&stream->pack, record);
    stream->collector->pending_weight += stream->pack.weight - before;
}

static void add_sample(struct stream *stream, uint16_t ring, const struct sample *sample,
                       uint32_t shared_frames)
{
    begin_block(stream);
    size_t before = stream->pack.weight;
    pack_add_next_sample(&stream->pack, ring, sample, shared_frames);
    stream->collector->pending_weight += stream->pack.weight - before;
    ++*(sample->metric == METRIC_TIME ? &stream->samples : &stream->events);
    if (sample->metric == METRIC_TIME && !(sample->flags & SAMPLE_OFF_CPU) &&
        sample->time > stream->reported.time)
        stream->reported.charged_nanoseconds += sample->value;
}

static bool take_obstacle(struct stream *stream, const struct record *record)
{
    struct obstacle_record obstacle;
    if (!record_get_obstacle(record, &obstacle))
        return false;
    for (size_t i = 0; i < stream->obstacles.count; i++) {
        if (stream->obstacles.items[i].kind == obstacle.kind)
            return true;
    }
    add_record(stream, record->whole);
    if (stream->obstacles.count < REPEATED_OBSTACLES_MAX)
        ARRAY_PUSH(&stream->obstacles, obstacle);
    return true;
}

static bool take_module(struct stream *stream, const struct record *record)
{
    struct module_record module;
    if (!record_get_module(record, &module))
        return false;
    bool is_file = module.path.size && module.path.data[0] == '/';
    if (is_file && module.build_id.size && module.build_id.size <= STORE_BUILD_ID_MAX &&
        intern_count(&stream->build_ids) < STREAM_BINARIES_MAX)
        intern(&stream->build_ids, module.build_id.data, module.build_id.size);
    add_record(stream, record->whole);
    return true;
}

bool stream_is_dormant(const struct stream *stream)
{
    for (size_t i = 0; i < stream->obstacles.count; i++) {
        if (obstacle_ends_sampling(stream->obstacles.items[i].kind))
            return true;
    }
    return false;
}

static bool take_process(struct stream *stream, const struct record *record)
{
    struct process_record process;
    if (!record_get_process(record, &process))
        return false;
    if (process.pid != stream->peer.pid)
        process.parent_pid = 0; /* a number from another namespace */
    process.pid = stream->peer.pid;
    process.uid = stream->peer.uid;
    struct bytes *texts[] = {&process.name, &process.service, &process.host, &process.runtime};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        texts[i]->size = MIN(texts[i]->size, PROCESS_TEXT_MAX);

    uint8_t buffer[5 * PROCESS_TEXT_MAX];
    struct writer writer = writer_over(buffer, sizeof buffer);
    record_put_process(&writer, &process);
    stream->process.count = 0;
    memcpy(ARRAY_EXTEND(&stream->process, writer.size), buffer, writer.size);
    add_record(stream, writer_bytes(&writer));
    return true;
}

static void add_tally(struct stream *stream)
{
    uint8_t buffer[(COUNTER_COUNT + 3) * VARINT_SIZE_MAX];
    struct writer writer = writer_over(buffer, sizeof buffer);
    record_put_tally(&writer, &stream->tally);
    add_record(stream, writer_bytes(&writer));
}

void stream_take_tally(struct stream *stream, const struct tally_record *tally)
{
    struct tally_record merged = {.time = tally->time};
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        merged.counters[i] = MAX(tally->counters[i], stream->tally.counters[i]);
    if (!memcmp(merged.counters, stream->tally.counters, sizeof merged.counters))
        return;
    if (pack_full(&stream->pack))
        stream_flush(stream);
    /* The previous tally goes in too, so that a reader of this block alone can subtract it. */
    add_tally(stream);
    uint64_t dropped = stream_dropped_samples(stream);
    stream->tally = merged;
    dropped = stream_dropped_samples(stream) - dropped;
    stream->collector->totals.counts.dropped += dropped;
    if (stream->service)
        stream->service->dropped += dropped;
    add_tally(stream);
}

static void take_sent_tally(struct stream *stream, const struct tally_record *tally)
{
    const uint64_t *counters = tally->counters;
    if (counters[COUNTER_CPU_NANOSECONDS] > stream->reported.cpu_nanoseconds)
        stream->reported = (struct cpu_report){tally->time, counters[COUNTER_CPU_NANOSECONDS],
                                               counters[COUNTER_CHARGED_NANOSECONDS]};
    stream_take_tally(stream, tally);
}

bool stream_take_cpu_time(struct stream *stream, uint64_t cpu_time, uint64_t tolerance)
{
    const uint64_t *known = stream->tally.counters;
    uint64_t charged =
        MAX(stream->reported.charged_nanoseconds, known[COUNTER_CHARGED_NANOSECONDS]);
    uint64_t newly_charged = charged - known[COUNTER_CHARGED_NANOSECONDS];
    if (cpu_time <= known[COUNTER_CPU_NANOSECONDS] + newly_charged + tolerance)
        return false;
    struct tally_record tally = {.time = wall_time()};
    tally.counters[COUNTER_CPU_NANOSECONDS] = cpu_time;
    tally.counters[COUNTER_CHARGED_NANOSECONDS] = charged;
    stream_take_tally(stream, &tally);
    return true;
}

/* A type that this release does not know is kept, for a reader that does. */
static bool well_formed(const struct record *record)
{
    switch (record->type) {
    case RECORD_THREAD:
        return record_get_thread(record, &(struct thread_record){0});
    case RECORD_LABELS:
        return record_get_labels(record, &(struct labels_record){0});
    case RECORD_CODE:
        return record_get_code(record, &(struct code_record){0});
    case RECORD_NOTE:
        return record_get_note(record, &(struct note_record){0});
    case RECORD_GAP: /* only profd knows what it could not store */
    case RECORD_MERGED:
    case RECORD_SAMPLE:
    case RECORD_SAMPLE_DELTA:
    case RECORD_CODE_DELTA:
        return false;
    case RECORD_TALLY:
        return record_get_tally(record, &(struct tally_record){0});
    default:
        return record->type;
    }
}

/* Any record but a sample. The pack is not full. */
static bool take_record(struct stream *stream, const struct record *record)
{
    if (record->type == RECORD_PROCESS)
        return take_process(stream, record);
    if (record->type == RECORD_OBSTACLE)
        return take_obstacle(stream, record);
    if (record->type == RECORD_MODULE)
        return take_module(stream, record);
    if (!well_formed(record))
        return false;
    if (record->type != RECORD_PADDING)
        add_record(stream, record->whole);
    return true;
}

static void limit_memory(struct stream *stream)
{
    if (stream->collector->pending_weight > PENDING_WEIGHT_MAX)
        stream_flush(stream);
}

bool stream_take_loose(struct stream *stream, struct bytes records)
{
    struct cursor cursor = cursor_over(records);
    for (struct record record; record_next(&cursor, &record);) {
        struct tally_record tally;
        if (pack_full(&stream->pack))
            stream_flush(stream);
        if (record.type == RECORD_TALLY && record_get_tally(&record, &tally))
            take_sent_tally(stream, &tally);
        else if (!take_record(stream, &record))
            cursor_fail(&cursor);
    }
    limit_memory(stream);
    return !cursor.failed;
}

/* Starts a new block in the middle of a batch, whose definitions so far it needs too. */
static void cut_block(struct stream *stream, struct bytes batch_so_far)
{
    stream_flush(stream);
    struct batch_reader reader;
    batch_reader_start(&reader, batch_so_far);
    for (struct record record; batch_reader_next(&reader, &record);) {
        if (record.type != RECORD_SAMPLE)
            take_record(stream, &record);
    }
}

static bool outside_span(const struct pack *pack, uint64_t time)
{
    return pack->samples.count &&
           MAX(time, pack->last_time) - MIN(time, pack->first_time) > BLOCK_SPAN;
}

struct batches_taken stream_take_batches(struct stream *stream, uint16_t ring, struct bytes batches,
                                         size_t known)
{
    struct batches_taken taken = {0, 0};
    struct batch_reader reader;
    batch_reader_start(&reader, batches);
    uint64_t now = wall_time();
    unsigned cuts = 0;
    bool has_added = false;

    for (struct record record; batch_reader_next(&reader, &record);
         taken.size = batches.size - reader.records.left) {
        if (record.type == RECORD_PROCESS || record.type == RECORD_PADDING)
            taken.last_batch = taken.size;
        struct bytes so_far =
            bytes_of(batches.data + taken.last_batch, taken.size - taken.last_batch);
        if (so_far.size > BLOCK_MESSAGE_MAX)
            break;
        if (pack_full(&stream->pack))
            cut_block(stream, so_far);

        if (record.type != RECORD_SAMPLE) {
            if (!take_record(stream, &record))
                break;
        } else if (taken.size >= known) {
            struct sample sample = reader.sample;
            if (sample.time > now + CLOCK_SKEW_MAX)
                sample.time = now;
            if (outside_span(&stream->pack, sample.time) &&
                cuts < CUTS_A_MESSAGE_MAX * (1 + taken.size / BLOCK_MESSAGE_MAX)) {
                cut_block(stream, so_far);
                cuts++;
            }
            bool follows = has_added && stream->pack.samples.count;
            add_sample(stream, ring, &sample, follows ? reader.shared_frames : 0);
            has_added = true;
        }
    }
    limit_memory(stream);
    return taken;
}

bool stream_open(struct stream *stream, struct collector *collector, struct peer peer,
                 uint64_t claimed_id, const struct record *record)
{
    *stream = (struct stream){.collector = collector, .peer = peer};
    if (record->type != RECORD_PROCESS || !take_process(stream, record))
        return false;
    stream->tally.time = stream_process(stream).start_time;
    stream->numbering =
        numbering_new(collector->destination.shared ? stored_id(peer, claimed_id) : claimed_id);
    return true;
}

void stream_continue(struct stream *stream, const struct stream *earlier)
{
    numbering_release(stream->numbering);
    stream->numbering = numbering_share(earlier->numbering);
    stream->tally = earlier->tally;
}

void stream_close(struct stream *stream)
{
    /* Only a heap outlasts its last sample, so only its reader needs to know when it was gone. */
    if (stream->process.count && stream_process(stream).metrics & 1u << METRIC_LIVE) {
        uint8_t buffer[2 * RECORD_HEADER_SIZE + VARINT_SIZE_MAX];
        struct writer writer = writer_over(buffer, sizeof buffer);
        record_put_end(&writer, &(struct end_record){wall_time()});
        add_record(stream, writer_bytes(&writer));
    }
    stream_flush(stream);
    numbering_release(stream->numbering);
    intern_free(&stream->build_ids);
    jit_frames_free(&stream->jit);
    free(stream->process.items);
    free(stream->obstacles.items);
}

struct process_record stream_process(const struct stream *stream)
{
    struct record record = {RECORD_PROCESS, bytes_of(stream->process.items, stream->process.count)};
    struct process_record process;
    record_get_process(&record, &process);
    return process;
}

uint64_t stream_dropped_samples(const struct stream *stream)
{
    return stream->tally.counters[COUNTER_DROPPED_RING_FULL] +
           stream->tally.counters[COUNTER_DROPPED_NO_RING];
}
