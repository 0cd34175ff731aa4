#include "format/delta.h"

#include "format/record_decode.h"

uint32_t delta_new_frames(const struct last_sample *last, const struct sample *sample)
{
    const uint64_t *old = last->frames + STACK_DEPTH_MAX, *new = sample->frames + sample->depth;
    ptrdiff_t most = last->depth < sample->depth ? last->depth : sample->depth, kept = 0;
    while (kept < most && old[-1 - kept] == new[-1 - kept])
        kept++;
    return sample->depth - kept;
}

static void put_fields(struct writer *writer, struct last_sample *last, const struct sample *sample)
{
    const uint64_t fields[DELTA_FIELD_COUNT] = {
        [DELTA_TIME] = sample->time,     [DELTA_VALUE] = sample->value,
        [DELTA_FLAGS] = sample->flags,   [DELTA_METRIC] = sample->metric,
        [DELTA_COUNT] = sample->count,   [DELTA_SUMMED] = sample->summed,
        [DELTA_DETAIL] = sample->detail, [DELTA_THREAD] = sample->thread,
        [DELTA_LABELS] = sample->labels, [DELTA_ORDINAL] = sample->ordinal,
    };
    unsigned changed = 0;
    for (unsigned i = 0; i < DELTA_FIELD_COUNT; i++)
        changed |= (unsigned)(fields[i] != last->fields[i]) << i;
    writer_varint(writer, changed);
    for (; changed; changed &= changed - 1) {
        unsigned i = __builtin_ctz(changed);
        writer_varint(writer, zigzag(fields[i] - last->fields[i]));
        last->fields[i] = fields[i];
    }
    last->fields[DELTA_ORDINAL]++;
}

void delta_put_sample(struct writer *writer, struct last_sample *last, const struct sample *sample,
                      uint32_t new_frames)
{
    size_t start = record_begin(writer, RECORD_SAMPLE_DELTA);
    put_fields(writer, last, sample);
    uint32_t kept = sample->depth - new_frames;
    writer_varint(writer, last->depth - kept);
    writer_varint(writer, new_frames);
    last->depth = sample->depth;
    uint64_t *frames = last_sample_leaf(last), caller = kept ? frames[new_frames] : FRAME_HAS_ID;
    while (new_frames--) {
        uint64_t frame = sample->frames[new_frames];
        writer_varint(writer, zigzag((frame >> 32) - (caller >> 32)));
        writer_varint(writer, (uint32_t)frame);
        frames[new_frames] = caller = frame;
    }
    record_end(writer, start);
}

struct code_record last_code_get(const struct last_code *last)
{
    struct code_record code = {0};
    if (last->size)
        record_get_code(&(struct record){RECORD_CODE, bytes_of(last->record, last->size)}, &code);
    return code;
}

bool last_code_set(struct last_code *last, struct bytes record)
{
    if (record.size > DELTA_CODE_SIZE_MAX ||
        record.size > DELTA_CODE_BYTES_MAX - last->bytes_so_far)
        return false;
    memcpy(last->record, record.data, record.size);
    last->size = record.size;
    last->bytes_so_far += record.size;
    return true;
}

static void put_edit(struct writer *writer, struct bytes before, struct bytes text)
{
    size_t most = before.size < text.size ? before.size : text.size, head = 0, tail = 0;
    while (head < most && before.data[head] == text.data[head])
        head++;
    if (head == before.size && head == text.size) {
        writer_varint(writer, 0);
        return;
    }
    while (head + tail < most &&
           before.data[before.size - 1 - tail] == text.data[text.size - 1 - tail])
        tail++;
    writer_varint(writer, head + 1);
    writer_varint(writer, tail);
    writer_string(writer, bytes_of(text.data + head, text.size - head - tail));
}

static void put_code(struct writer *writer, const struct code_record *before,
                     const struct code_record *code)
{
    size_t start = record_begin(writer, RECORD_CODE_DELTA);
    writer_varint(writer, zigzag((uint64_t)code->id - before->id));
    writer_varint(writer, zigzag(code->address - before->address));
    writer_varint(writer, code->size);
    writer_varint(writer, code->line);
    put_edit(writer, before->name, code->name);
    put_edit(writer, before->module, code->module);
    put_edit(writer, before->file, code->file);
    writer_string(writer, code->lines);
    if (code->offsets_are_lines)
        writer_varint(writer, code->offsets_are_lines);
    record_end(writer, start);
}

void delta_shorten_code(struct writer *writer, size_t start, struct last_code *last)
{
    struct record full = {RECORD_CODE, bytes_of(writer->data + start, writer->size - start)};
    struct code_record before = last_code_get(last), code;
    /* The difference is made after the record, which it is read from, and then moved down. */
    size_t end = writer->size;
    if (!record_get_code(&full, &code))
        return;
    put_code(writer, &before, &code);
    size_t size = writer->size - end;
    writer->size = end;
    if (size && last_code_set(last, full.whole)) {
        memmove(writer->data + start, writer->data + end, size);
        writer->size = start + size;
    }
}
