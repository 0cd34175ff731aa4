#include "tests/fuzz/checked_collector.h"

#include "format/packed.h"
#include "profd/clock.h"
#include "tests/fuzz/target.h"

#include <errno.h>

bool checked_disk_is_full;
static struct collector collector;
static struct packed_reader *reader;
static uint64_t samples_read;

static void check_record(void *has_process, const struct record *record)
{
    struct process_record process;
    if (record->type != RECORD_PROCESS)
        return;
    assert(record_get_process(record, &process));
    assert(process.pid == TRUE_PEER.pid && process.uid == TRUE_PEER.uid);
    *(bool *)has_process = true;
}

static void check_sample(void *has_process, uint16_t ring, const struct sample *sample,
                         uint32_t stack)
{
    (void)stack;
    assert(*(bool *)has_process && ring < RING_COUNT_MAX);
    assert(sample->time <= wall_time() + CLOCK_SKEW_MAX);
    samples_read++;
}

static int check_block(void *context, const struct block_header *header, struct bytes payload,
                       uint64_t since)
{
    (void)context, (void)since;
    if (checked_disk_is_full)
        return ENOSPC;
    bool has_process = false;
    assert(block_header_intact(header) && block_payload_intact(header, payload.data));
    assert(packed_read(reader, payload,
                       &(struct packed_visitor){&has_process, check_record, check_sample}));
    return 0;
}

struct collector *checked_collector(void)
{
    if (!reader) {
        reader = packed_reader_new();
        collector = collector_new((struct destination){check_block, NULL, "nowhere", true});
    }
    samples_read = collector.totals.counts.unwritten = 0;
    return &collector;
}

void checked_close(struct session *session)
{
    uint64_t taken = session->stream.samples + session->stream.events;
    session_close(session);
    checked_disk_is_full = false;
    collector_write_gaps(&collector, true);
    assert(samples_read + collector.totals.counts.unwritten == taken);
    assert(!collector.gaps.streams.count && !collector.gaps.ring_count);
    assert(!collector.pending_weight && !collector.pooled_rings);
}
