#include "profd/collector.h"

#include "profd/clock.h"
#include "profd/log.h"
#include "profd/probes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NOTE_SIZE      256
#define RETRY_INTERVAL MICROSECONDS_PER_SECOND

struct collector collector_new(struct destination destination)
{
    return (struct collector){
        .destination = destination,
        .packer = packer_new(),
        .reserve = reserve_new(destination.path),
        .gaps_due_at = NO_DEADLINE,
    };
}

void collector_free(struct collector *collector)
{
    while (collector->gaps.streams.count)
        gaps_pop(&collector->gaps);
    free(collector->gaps.streams.items);
    if (collector->reserve.file >= 0)
        close(collector->reserve.file);
    packer_free(collector->packer);
}

void sample_counts_add(struct sample_counts *sum, struct sample_counts more)
{
    sum->samples += more.samples;
    sum->events += more.events;
    sum->cpu_nanoseconds += more.cpu_nanoseconds;
    sum->dropped += more.dropped;
    sum->unwritten += more.unwritten;
}

static struct sample_counts count_samples(const struct pack *pack)
{
    struct sample_counts counts = {0};
    for (size_t i = 0; i < pack->samples.count; i++) {
        const struct sample_kind *kind = pack_kind_of(pack, &pack->samples.items[i]);
        ++*(kind->metric == METRIC_TIME ? &counts.samples : &counts.events);
        if (kind->metric == METRIC_TIME && !(kind->flags & SAMPLE_OFF_CPU))
            counts.cpu_nanoseconds += pack->samples.items[i].value;
    }
    return counts;
}

static int append(struct collector *collector, const struct pack *pack, struct numbering *numbering,
                  uint64_t since)
{
    const struct destination *destination = &collector->destination;
    struct bytes payload = packer_encode(collector->packer, pack, wall_time());
    struct block_header header = {
        .type = BLOCK_PACKED, .stream = numbering->stream, .sequence = numbering->next};
    block_seal(&header, payload);
    int error = destination->append(destination->context, &header, payload, since);
    if (!error) {
        numbering->next++;
        collector->totals.stored_bytes += sizeof header + payload.size;
    }
    return error;
}

int collector_note(struct collector *collector, const char *text)
{
    struct pack pack = {0};
    struct note_record note = {wall_time(), bytes_of_text(text, NOTE_SIZE)};
    PACK_PUT(&pack, record_put_note, &note);
    int error = append(collector, &pack, &(struct numbering){0}, NO_DEADLINE);
    pack_free(&pack);
    return error;
}

static bool has_gaps(const struct collector *collector)
{
    return collector->gaps.streams.count || collector->gaps.unlisted_samples;
}

static int write_next_gap(struct collector *collector)
{
    struct gaps *gaps = &collector->gaps;
    int error;
    if (gaps->streams.count) {
        const struct stream_gaps *stream = &gaps->streams.items[gaps->streams.count - 1];
        struct pack pack = gaps_pack(stream);
        if (!(error = append(collector, &pack, stream->numbering, stream->first_time)))
            gaps_pop(gaps);
        pack_free(&pack);
    } else {
        char text[NOTE_SIZE];
        snprintf(text, sizeof text,
                 "profd could not write another %" PRIu64 " samples, of too many processes to list",
                 gaps->unlisted_samples);
        if (!(error = collector_note(collector, text)))
            gaps->unlisted_samples = 0;
    }
    return error;
}

void collector_write_gaps(struct collector *collector, bool at_the_end)
{
    /* The reserve is used at doubling intervals, so that it lasts through a long outage. */
    uint64_t now = steady_time();
    bool may_use_reserve = at_the_end || now >= collector->reserve_due_at;
    if (may_use_reserve)
        collector->reserve_due_at = now + (now - collector->failing_since);
    while (has_gaps(collector)) {
        int error = write_next_gap(collector);
        bool is_full = error == ENOSPC || error == EDQUOT;
        if (error &&
            !(is_full && may_use_reserve && reserve_release(&collector->reserve, at_the_end)))
            break;
    }
    collector->gaps_due_at = has_gaps(collector) ? now + RETRY_INTERVAL : NO_DEADLINE;
}

static void note_failure(struct collector *collector, int error)
{
    uint64_t now = steady_time();
    if (!collector->write_error) {
        collector->unwritten_before = collector->totals.counts.unwritten;
        collector->failing_since = collector->reserve_due_at = now;
        log_sparingly("cannot write to %s: %s; samples are lost until that is mended",
                      collector->destination.path, strerror(error));
    }
    collector->write_error = error;
    collector->totals.unwritten_blocks++;
    if (collector->gaps_due_at == NO_DEADLINE)
        collector->gaps_due_at = now + RETRY_INTERVAL;
}

static void note_success(struct collector *collector)
{
    if (collector->write_error) {
        log_sparingly("writing again; %" PRIu64 " samples were lost",
                      collector->totals.counts.unwritten - collector->unwritten_before);
        collector->write_error = 0;
        collector_write_gaps(collector, false);
    }
    reserve_refill(&collector->reserve);
}

struct sample_counts collector_write(struct collector *collector, const struct pack *pack,
                                     struct numbering *numbering, uint64_t since)
{
    struct sample_counts counts = {.unwritten = pack->samples.count};
    int error = append(collector, pack, numbering, since);
    if (error) {
        PROBE(DROP, numbering->stream, pack->samples.count, error);
        gaps_add(&collector->gaps, numbering, pack);
        note_failure(collector, error);
    } else {
        PROBE(FLUSH, numbering->stream, pack->samples.count);
        counts = count_samples(pack);
        note_success(collector);
    }
    sample_counts_add(&collector->totals.counts, counts);
    return counts;
}
