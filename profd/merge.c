#include "profd/merge.h"

#include "common/microseconds.h"
#include "format/block.h"
#include "format/packed.h"
#include "format/packer.h"
#include "profd/append.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* What damage to one merged block can cost. A longer span would save little more. */
#define SPAN_MAX  (60 * MICROSECONDS_PER_SECOND)
#define PARTS_MAX 256
/* The weight of any block that profd wrote, with the record of its parts. */
#define WEIGHT_MAX (BLOCK_PAYLOAD_MAX - 4096)
/* Each block is compressed only once more, and names and paths repeat within one. */
#define COMPRESSION_LEVEL 6

/* A block of the segment. */
struct part {
    uint64_t offset;
    struct block_header header;
    struct packed_summary summary;
    uint32_t next; /* the stream's next, if it may join this one; or 0 */
    bool is_written;
};

struct merger {
    int from, to;
    ARRAY(struct part) parts;
    struct packed_reader *reader;
    struct packer *packer;
    uint8_t *payload;
};

/* One without samples stays alone: it may speak of any time, so every query reads it. */
static bool may_join(const struct part *before, const struct part *part)
{
    return before->summary.samples && part->summary.samples &&
           part->header.sequence == before->header.sequence + 1;
}

static bool read_part(int file, struct part *part)
{
    struct {
        struct block_header header;
        uint8_t summary[sizeof(struct packed_summary)];
    } start;
    if (pread(file, &start, sizeof start, part->offset) != sizeof start)
        return false;
    part->header = start.header;
    return block_header_intact(&start.header) && block_version_is_known(&start.header) &&
           start.header.type == BLOCK_PACKED && !block_merged_parts(&start.header) &&
           packed_summarize(bytes_of(start.summary, sizeof start.summary), &part->summary);
}

static bool list_parts(struct merger *merger)
{
    struct intern_table streams = {0};
    ARRAY(uint32_t) last_of_stream = {0};
    uint64_t size = lseek(merger->from, 0, SEEK_END);
    struct part part = {0};
    while (part.offset < size && read_part(merger->from, &part)) {
        uint32_t stream = intern(&streams, &part.header.stream, sizeof part.header.stream);
        if (stream >= last_of_stream.count)
            ARRAY_EXTEND(&last_of_stream, 1);
        else if (may_join(&merger->parts.items[last_of_stream.items[stream]], &part))
            merger->parts.items[last_of_stream.items[stream]].next = merger->parts.count;
        last_of_stream.items[stream] = merger->parts.count;
        ARRAY_PUSH(&merger->parts, part);
        part.offset += sizeof part.header + part.header.length;
    }
    intern_free(&streams);
    free(last_of_stream.items);
    return part.offset == size;
}

/* The parts that may go into one block with this one, which comes first. Gives their number. */
static size_t gather(struct merger *merger, struct part *part, struct part *run[static PARTS_MAX])
{
    uint64_t first = part->summary.first_time, last = part->summary.last_time;
    size_t count = 0;
    do {
        run[count++] = part;
        part = part->next ? &merger->parts.items[part->next] : NULL;
        first = part ? MIN(first, part->summary.first_time) : first;
        last = part ? MAX(last, part->summary.last_time) : last;
    } while (part && count < PARTS_MAX && last - first <= SPAN_MAX);
    return count;
}

static void put_parts(struct pack *pack, struct part *const *run, size_t count)
{
    uint8_t list_bytes[PARTS_MAX * 2 * VARINT_SIZE_MAX], record_bytes[sizeof list_bytes + 16];
    struct writer list = writer_over(list_bytes, sizeof list_bytes);
    struct writer record = writer_over(record_bytes, sizeof record_bytes);
    for (size_t i = 0; i < count; i++) {
        writer_varint(&list, run[i]->offset - (i ? run[i - 1]->offset : 0));
        writer_varint(&list, run[i]->summary.samples);
    }
    record_put_merged(&record, &(struct merged_record){writer_bytes(&list)});
    pack_add_record(pack, writer_bytes(&record));
}

static void add_record(void *pack, const struct record *record)
{
    pack_add_record(pack, record->whole);
}

static void add_sample(void *pack, uint16_t ring, const struct sample *sample, uint32_t stack)
{
    (void)stack;
    pack_add_sample(pack, ring, sample);
}

static bool add_part(struct merger *merger, struct pack *pack, const struct part *part)
{
    struct bytes payload = bytes_of(merger->payload, part->header.length);
    return pread(merger->from, merger->payload, payload.size, part->offset + sizeof part->header) ==
               (ssize_t)payload.size &&
           block_payload_intact(&part->header, payload.data) &&
           packed_read(merger->reader, payload,
                       &(struct packed_visitor){pack, add_record, add_sample});
}

/* Gives how many of the parts fit. Unless that is all of them, the pack is of no use. */
static size_t fill(struct merger *merger, struct pack *pack, struct part *const *run, size_t count)
{
    put_parts(pack, run, count);
    for (size_t i = 0; i < count; i++) {
        if (!add_part(merger, pack, run[i]))
            return 0;
        if (pack->weight > WEIGHT_MAX)
            return i;
    }
    return count;
}

static int write_block_from(struct merger *merger, struct part *first)
{
    struct part *run[PARTS_MAX];
    struct pack pack = {0};
    size_t count = gather(merger, first, run);
    for (size_t fitting; count && (fitting = fill(merger, &pack, run, count)) < count;) {
        count = fitting;
        pack_free(&pack);
    }
    if (!count)
        return EBADMSG;
    struct bytes payload = packer_encode(merger->packer, &pack, first->summary.first_time);
    pack_free(&pack);
    struct block_header header = first->header;
    header.ring = count;
    block_seal(&header, payload);
    for (size_t i = 0; i < count; i++)
        run[i]->is_written = true;
    return append_block(merger->to, &header, payload);
}

int merge_segment(int from, int to)
{
    struct merger merger = {from, to, .reader = packed_reader_new(), .packer = packer_new(),
                            .payload = allocated(malloc(BLOCK_PAYLOAD_MAX))};
    packer_set_level(merger.packer, COMPRESSION_LEVEL);
    int error = list_parts(&merger) ? 0 : EBADMSG;
    for (size_t i = 0; !error && i < merger.parts.count; i++) {
        if (!merger.parts.items[i].is_written)
            error = write_block_from(&merger, &merger.parts.items[i]);
    }
    free(merger.parts.items);
    free(merger.payload);
    packed_reader_free(merger.reader);
    packer_free(merger.packer);
    return error;
}
