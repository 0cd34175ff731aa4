#include "decoder/export/slice_writer.h"

#include "format/block.h"

#include <err.h>
#include <stdlib.h>
#include <sys/random.h>

#define PACK_WEIGHT_MAX    (BLOCK_PAYLOAD_MAX / 2) /* which leaves room for a sample's definitions */
#define PENDING_WEIGHT_MAX (32u << 20)             /* of all packs together */

struct slice_stream {
    uint64_t id; /* 0 until it has something to write */
    uint64_t blocks;
    uint64_t ordinal;
    uint64_t heap_ordinal; /* levels have a ring of their own, in which a gap would show */
    struct pack pack;
    struct intern_table others; /* the records that are no definitions */
};

struct slice_definition {
    size_t offset; /* in definition_bytes */
    size_t size;
    uint64_t in_block; /* the last block of its stream that holds it, plus one */
};

static struct slice_stream *stream_at(struct slice_writer *writer, uint32_t stream)
{
    if (stream >= writer->streams.count)
        ARRAY_EXTEND(&writer->streams, stream + 1 - writer->streams.count);
    return &writer->streams.items[stream];
}

bool slice_writer_block(void *context, struct bytes block)
{
    struct slice_writer *writer = context;
    writer->bytes += block.size;
    return fwrite(block.data, 1, block.size, writer->out) == block.size;
}

static void write_block(struct slice_writer *writer, struct block_header header,
                        struct bytes payload)
{
    block_seal(&header, payload);
    slice_writer_block(writer, bytes_of(&header, sizeof header));
    slice_writer_block(writer, payload);
}

void slice_writer_loose(struct slice_writer *writer, struct bytes records)
{
    write_block(writer, (struct block_header){.type = BLOCK_LOOSE}, records);
}

/* `time` dates a block that has no samples. */
static void flush(struct slice_writer *writer, struct slice_stream *stream, uint64_t time)
{
    if (!stream->pack.weight)
        return;
    while (!stream->id) {
        if (getentropy(&stream->id, sizeof stream->id))
            err(EXIT_FAILURE, "cannot make an id for a stream");
    }
    writer->packer = writer->packer ?: packer_new();
    struct block_header header = {
        .type = BLOCK_PACKED, .stream = stream->id, .sequence = stream->blocks++};
    write_block(writer, header, packer_encode(writer->packer, &stream->pack, time));
    pack_free(&stream->pack);
}

/* Modules and code share their ids, and count as one type. */
static void define(struct slice_writer *writer, uint32_t stream, enum record_type type, uint64_t id,
                   struct bytes record)
{
    uint64_t key[] = {stream, type, id};
    uint32_t number = intern(&writer->definition_index, key, sizeof key);
    if (number == writer->definitions.count)
        ARRAY_EXTEND(&writer->definitions, 1);
    struct slice_definition *known = &writer->definitions.items[number];
    /* Only a process record can change. */
    if (known->size &&
        (type != RECORD_PROCESS ||
         (known->size == record.size &&
          !memcmp(writer->definition_bytes.items + known->offset, record.data, record.size))))
        return;
    *known = (struct slice_definition){writer->definition_bytes.count, .size = record.size};
    memcpy(ARRAY_EXTEND(&writer->definition_bytes, record.size), record.data, record.size);
}

void slice_writer_record(struct slice_writer *writer, uint32_t stream, const struct record *record)
{
    struct cursor fields = cursor_over(record->whole);
    cursor_take(&fields, RECORD_HEADER_SIZE);
    uint64_t id = cursor_varint(&fields); /* the first field of each definition */
    if (record->type == RECORD_PROCESS)
        define(writer, stream, RECORD_PROCESS, 0, record->whole);
    else if (record->type == RECORD_THREAD || record->type == RECORD_LABELS)
        define(writer, stream, record->type, id, record->whole);
    else if ((record->type == RECORD_MODULE || record->type == RECORD_CODE) && id)
        define(writer, stream, RECORD_CODE, id, record->whole);
    else if (record->type != RECORD_TALLY && record->type != RECORD_GAP &&
             record->type != RECORD_NAMES && record->type != RECORD_MERGED)
        intern(&stream_at(writer, stream)->others, record->whole.data, record->whole.size);
}

static void add_definition(struct slice_writer *writer, uint32_t number, enum record_type type,
                           uint64_t id)
{
    struct slice_stream *stream = stream_at(writer, number);
    uint64_t key[] = {number, type, id};
    uint32_t found = intern_find(&writer->definition_index, key, sizeof key);
    if (found == INTERN_ABSENT || writer->definitions.items[found].in_block > stream->blocks)
        return;
    struct slice_definition *definition = &writer->definitions.items[found];
    pack_add_record(&stream->pack, bytes_of(writer->definition_bytes.items + definition->offset,
                                            definition->size));
    definition->in_block = stream->blocks + 1;
    if (pack_full(&stream->pack))
        flush(writer, stream, stream->pack.last_time);
}

/* Makes room in the stream's pack, which then has the process record. */
static struct pack *open_pack(struct slice_writer *writer, uint32_t number, uint64_t time)
{
    struct slice_stream *stream = stream_at(writer, number);
    if (stream->pack.weight > PACK_WEIGHT_MAX)
        flush(writer, stream, time);
    add_definition(writer, number, RECORD_PROCESS, 0);
    return &stream->pack;
}

void slice_writer_flush(struct slice_writer *writer, uint64_t time)
{
    for (size_t i = 0; i < writer->streams.count; i++)
        flush(writer, &writer->streams.items[i], time);
    writer->pending_weight = 0;
}

void slice_writer_sample(struct slice_writer *writer, uint32_t stream, const struct sample *sample)
{
    if (writer->pending_weight > PENDING_WEIGHT_MAX)
        slice_writer_flush(writer, sample->time);
    struct pack *pack = open_pack(writer, stream, sample->time);
    size_t weight = pack->weight;
    add_definition(writer, stream, RECORD_THREAD, sample->thread);
    if (sample->labels)
        add_definition(writer, stream, RECORD_LABELS, sample->labels);
    for (uint32_t i = 0, last = 0; i < sample->depth; last = frame_id(sample->frames[i++])) {
        if (frame_id(sample->frames[i]) != last)
            add_definition(writer, stream, RECORD_CODE, frame_id(sample->frames[i]));
    }
    struct sample renumbered = *sample;
    struct slice_stream *written = &writer->streams.items[stream];
    bool is_level = sample->metric == METRIC_LIVE;
    renumbered.ordinal = is_level ? written->heap_ordinal++ : written->ordinal++;
    pack_add_sample(pack, is_level, &renumbered);
    writer->pending_weight += pack->weight > weight ? pack->weight - weight : 0;
    writer->samples += sample->metric == METRIC_TIME;
}

void slice_writer_close(struct slice_writer *writer, uint32_t number, const struct losses *losses,
                        const struct sample *startup, uint64_t time)
{
    struct slice_stream *stream = stream_at(writer, number);
    if (!stream->ordinal && !stream->heap_ordinal && !startup && !losses_lost_samples(losses) &&
        !losses->uncharged)
        return;
    /*
     * A reader skips a block whose samples lie outside its window, so the counters get a block of
     * their own.
     */
    flush(writer, stream, time);
    uint8_t buffer[(COUNTER_COUNT + 3) * VARINT_SIZE_MAX];
    struct writer record = writer_over(buffer, sizeof buffer);
    struct tally_record tally = {.time = time};
    memcpy(tally.counters, losses->counters, sizeof tally.counters);
    record_put_tally(&record, &tally);
    pack_add_record(open_pack(writer, number, time), writer_bytes(&record));
    record.size = 0;
    if (losses->missing_samples &&
        record_put_gap(&record,
                       &(struct gap_record){time, 0, stream->ordinal, losses->missing_samples}))
        pack_add_record(open_pack(writer, number, time), writer_bytes(&record));
    if (startup) {
        add_definition(writer, number, RECORD_THREAD, startup->thread);
        add_definition(writer, number, RECORD_LABELS, 0);
    }
    for (uint32_t i = 0; i < intern_count(&stream->others); i++)
        pack_add_record(open_pack(writer, number, time), intern_key(&stream->others, i));
    flush(writer, stream, time);
}

void slice_writer_free(struct slice_writer *writer)
{
    for (size_t i = 0; i < writer->streams.count; i++) {
        pack_free(&writer->streams.items[i].pack);
        intern_free(&writer->streams.items[i].others);
    }
    free(writer->streams.items);
    intern_free(&writer->definition_index);
    free(writer->definitions.items);
    free(writer->definition_bytes.items);
    if (writer->packer)
        packer_free(writer->packer);
}
