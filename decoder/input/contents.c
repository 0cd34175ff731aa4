#include "decoder/input/contents.h"

#include "format/batch_reader.h"

/* With no visitor it only checks. */
static bool read_records(const struct scan_item *block, const struct packed_visitor *visitor)
{
    struct batch_reader reader;
    batch_reader_start(&reader, block->payload);
    for (struct record record; batch_reader_next(&reader, &record);) {
        if (record.type == RECORD_SAMPLE) {
            if (block->header.type != BLOCK_RAW)
                return false;
            if (visitor)
                visitor->sample(visitor->context, block->header.ring, &reader.sample,
                                STACK_UNNUMBERED);
        } else if (visitor && record.type != RECORD_PADDING) {
            visitor->record(visitor->context, &record);
        }
    }
    return !reader.records.failed;
}

bool contents_read(struct packed_reader *reader, const struct scan_item *block,
                   const struct packed_visitor *visitor)
{
    if (block->header.type == BLOCK_PACKED)
        return packed_read(reader, block->payload, visitor);
    return read_records(block, NULL) && read_records(block, visitor);
}
