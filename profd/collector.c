#include "profd/collector.h"

#include "profd/clock.h"
#include "profd/log.h"
#include "profd/probes.h"

#include <inttypes.h>
#include <stdio.h>

#define NOTE_SIZE 256

struct collector collector_new(struct destination destination)
{
    return (struct collector){.destination = destination, .packer = packer_new()};
}

void collector_free(struct collector *collector)
{
    packer_free(collector->packer);
}

static int append(struct collector *collector, const struct pack *pack, uint64_t stream,
                  uint64_t sequence)
{
    struct bytes payload = packer_encode(collector->packer, pack, wall_time());
    struct block_header header = {.type = BLOCK_PACKED, .stream = stream, .sequence = sequence};
    block_seal(&header, payload);
    int error = collector->destination.append(collector->destination.context, &header, payload);
    if (!error) {
        collector->totals.stored_samples += pack->samples.count;
        collector->totals.stored_blocks++;
        collector->totals.stored_bytes += sizeof header + payload.size;
    }
    return error;
}

void collector_note_losses(struct collector *collector)
{
    if (!collector->failed_at)
        return;
    char date[32], text[NOTE_SIZE], record[2 * NOTE_SIZE];
    time_t began = collector->failed_at / MICROSECONDS_PER_SECOND;
    strftime(date, sizeof date, "%F %T UTC", gmtime(&began));
    snprintf(text, sizeof text, "profd lost %" PRIu64 " samples that it could not write, from %s",
             collector->totals.unwritten_samples - collector->noted_samples, date);

    struct writer writer = writer_over(record, sizeof record);
    record_put_note(&writer, &(struct note_record){wall_time(), bytes_of_text(text, NOTE_SIZE)});
    struct pack pack = {0};
    pack_add_record(&pack, writer_bytes(&writer));
    if (!append(collector, &pack, 0, 0)) {
        log_sparingly("writing again; %s", text);
        collector->noted_samples = collector->totals.unwritten_samples;
        collector->failed_at = 0;
    }
    pack_free(&pack);
}

void collector_write(struct collector *collector, const struct pack *pack, uint64_t stream,
                     uint64_t sequence)
{
    int error = collector->write_error = append(collector, pack, stream, sequence);
    if (!error) {
        PROBE(FLUSH, stream, pack->samples.count);
        collector_note_losses(collector);
        return;
    }
    PROBE(DROP, stream, pack->samples.count, error);
    collector->totals.unwritten_samples += pack->samples.count;
    collector->totals.unwritten_blocks++;
    if (!collector->failed_at) {
        collector->failed_at = wall_time();
        log_sparingly("cannot write to %s: %s; samples are lost until that is mended",
                      collector->destination.path, strerror(error));
    }
}
