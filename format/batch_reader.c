#include "format/batch_reader.h"

void batch_reader_start(struct batch_reader *reader, struct bytes records)
{
    reader->records = cursor_over(records);
    delta_begin_batch(&reader->last_sample, &reader->last_code);
}

static bool get_frames(struct cursor *fields, struct batch_reader *reader)
{
    struct last_sample *last = &reader->last_sample;
    uint64_t dropped = cursor_varint(fields), added = cursor_varint(fields);
    if (dropped > last->depth || added > STACK_DEPTH_MAX - (last->depth - dropped))
        return false;
    last->depth -= dropped;
    reader->shared_frames = last->depth;
    uint64_t high = (last->depth ? *last_sample_leaf(last) : FRAME_HAS_ID) >> 32;
    while (added--) {
        high += unzigzag(cursor_varint(fields));
        last->depth++;
        *last_sample_leaf(last) = high << 32 | (uint32_t)cursor_varint(fields);
    }
    return !fields->failed;
}

static bool get_sample(struct cursor fields, struct batch_reader *reader)
{
    struct last_sample *last = &reader->last_sample;
    uint64_t changed = cursor_varint(&fields), *values = last->fields;
    if (changed >> DELTA_FIELD_COUNT)
        return false;
    for (; changed; changed &= changed - 1)
        values[__builtin_ctzll(changed)] += unzigzag(cursor_varint(&fields));
    if (!get_frames(&fields, reader))
        return false;
    bool is_counted = values[DELTA_FLAGS] & SAMPLE_COUNTED;
    reader->sample = (struct sample){
        .ordinal = values[DELTA_ORDINAL]++,
        .time = values[DELTA_TIME],
        .thread = values[DELTA_THREAD],
        .labels = values[DELTA_LABELS],
        .metric = values[DELTA_METRIC],
        .flags = values[DELTA_FLAGS],
        .value = values[DELTA_VALUE],
        .depth = last->depth,
        .frames = last_sample_leaf(last),
        .count = is_counted ? values[DELTA_COUNT] : 0,
        .summed = is_counted ? values[DELTA_SUMMED] : 0,
        .detail = is_counted ? values[DELTA_DETAIL] : 0,
    };
    return true;
}

/* The text is put together at the end of `texts`. */
static struct bytes get_edit(struct cursor *fields, struct bytes before, struct writer *texts)
{
    uint64_t head = cursor_varint(fields);
    if (!head--)
        return before;
    uint64_t tail = cursor_varint(fields);
    struct bytes middle = cursor_string(fields);
    if (head > before.size || tail > before.size - head) {
        cursor_fail(fields);
        return before;
    }
    size_t start = texts->size;
    writer_put(texts, before.data, head);
    writer_put(texts, middle.data, middle.size);
    struct bytes end = bytes_within(before, before.size - tail, tail);
    writer_put(texts, end.data, end.size);
    return bytes_of(texts->data + start, texts->size - start);
}

static bool get_code(struct cursor fields, struct last_code *last)
{
    uint8_t text_bytes[DELTA_CODE_SIZE_MAX], full_bytes[DELTA_CODE_SIZE_MAX];
    struct writer texts = writer_over(text_bytes, sizeof text_bytes);
    struct writer full = writer_over(full_bytes, sizeof full_bytes);
    struct code_record code = last_code_get(last);
    code.id += unzigzag(cursor_varint(&fields));
    code.address += unzigzag(cursor_varint(&fields));
    code.size = cursor_varint(&fields);
    code.line = cursor_varint(&fields);
    code.name = get_edit(&fields, code.name, &texts);
    code.module = get_edit(&fields, code.module, &texts);
    code.file = get_edit(&fields, code.file, &texts);
    code.lines = cursor_string(&fields);
    code.offsets_are_lines = fields.left ? cursor_varint(&fields) : 0;
    return !fields.failed && !texts.failed && record_put_code(&full, &code) &&
           last_code_set(last, writer_bytes(&full));
}

static bool expand(struct batch_reader *reader, struct record *record)
{
    struct last_code *code = &reader->last_code;
    switch (record->type) {
    case RECORD_PROCESS:
        delta_begin_batch(&reader->last_sample, code);
        return true;
    case RECORD_SAMPLE:
        reader->shared_frames = 0;
        /* One between two differences would make their shared frames a lie. */
        return !reader->last_sample.depth &&
               record_get_sample(record, &reader->sample, reader->frames);
    case RECORD_SAMPLE_DELTA:
        record->type = RECORD_SAMPLE;
        return get_sample(record_fields(record), reader);
    case RECORD_CODE_DELTA:
        if (!get_code(record_fields(record), code))
            return false;
        *record = (struct record){RECORD_CODE, bytes_of(code->record, code->size)};
        return true;
    default:
        return true;
    }
}

bool batch_reader_next(struct batch_reader *reader, struct record *record)
{
    if (!record_next(&reader->records, record))
        return false;
    if (!expand(reader, record))
        cursor_fail(&reader->records);
    return !reader->records.failed;
}
