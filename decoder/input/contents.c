#include "decoder/input/contents.h"

/* With no visitor it only checks. */
static bool read_records(const struct scan_item *block, const struct packed_visitor *visitor)
{
    uint64_t frames[STACK_DEPTH_MAX];
    struct cursor records = cursor_over(block->payload);
    struct record record;
    struct sample sample;
    while (record_next(&records, &record)) {
        if (record.type == RECORD_SAMPLE) {
            if (block->header.type != BLOCK_RAW || !record_get_sample(&record, &sample, frames))
                return false;
            if (visitor)
                visitor->sample(visitor->context, block->header.ring, &sample, STACK_UNNUMBERED);
        } else if (visitor && record.type != RECORD_PADDING) {
            visitor->record(visitor->context, &record);
        }
    }
    return !records.failed;
}

bool contents_read(struct packed_reader *reader, const struct scan_item *block,
                   const struct packed_visitor *visitor)
{
    if (block->header.type == BLOCK_PACKED)
        return packed_read(reader, block->payload, visitor);
    return read_records(block, NULL) && read_records(block, visitor);
}
