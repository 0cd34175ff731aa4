/* A segment that profd agrees to merge keeps each stream's samples, in their order. */
#include "profd/merge.h"
#include "tests/fuzz/pieces.h"
#include "tests/fuzz/target.h"

#include <sys/mman.h>
#include <unistd.h>

struct digest {
    uint64_t of_stream[4];
    uint64_t stream; /* of the block that is being read */
    uint64_t parts;
};

static void skip_record(__attribute__((unused)) void *digest,
                        __attribute__((unused)) const struct record *record)
{
}

static void add_sample(void *context, uint16_t ring, const struct sample *sample,
                       __attribute__((unused)) uint32_t stack)
{
    struct digest *digest = context;
    uint64_t fields[] = {
        digest->of_stream[digest->stream],
        ring,
        sample->ordinal,
        sample->time,
        sample->thread,
        sample->labels,
        sample->metric,
        sample->flags,
        sample->value,
        sample->count,
        sample->summed,
        sample->detail,
        block_checksum(bytes_of(sample->frames, sample->depth * sizeof(uint64_t)))};
    digest->of_stream[digest->stream] = block_checksum(bytes_of(fields, sizeof fields));
}

static struct digest digest_of(struct bytes segment)
{
    static struct packed_reader *reader;
    reader = reader ?: packed_reader_new();
    struct digest digest = {0};
    for (struct cursor blocks = cursor_over(segment); blocks.left;) {
        struct block_header header;
        assert(blocks.left >= sizeof header);
        memcpy(&header, cursor_take(&blocks, sizeof header).data, sizeof header);
        struct bytes payload = cursor_take(&blocks, header.length);
        assert(block_header_intact(&header) && block_payload_intact(&header, payload.data));
        digest.stream = header.stream;
        digest.parts += block_merged_parts(&header) ?: 1;
        assert(packed_read(reader, payload,
                           &(struct packed_visitor){&digest, skip_record, add_sample}));
    }
    return digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t merged[1 << 20];
    struct bytes segment = blocks_of_pieces(cursor_over(bytes_of(data, size)));
    int from = memfd_create("from", 0), to = memfd_create("to", 0);
    assert(write(from, segment.data, segment.size) == (ssize_t)segment.size);
    if (!merge_segment(from, to)) {
        struct digest before = digest_of(segment);
        struct digest after = digest_of(bytes_of(merged, pread(to, merged, sizeof merged, 0)));
        assert(before.parts == after.parts);
        assert(!memcmp(before.of_stream, after.of_stream, sizeof before.of_stream));
    }
    close(from);
    close(to);
    return 0;
}
