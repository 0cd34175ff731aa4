#include "format/record_decode.h"

bool record_next(struct cursor *records, struct record *record)
{
    if (!records->left)
        return false;
    struct cursor header = *records;
    record->type = cursor_fixed(&header, sizeof(uint16_t));
    size_t size = cursor_fixed(&header, sizeof(uint16_t));
    if (size < RECORD_HEADER_SIZE || size % RECORD_HEADER_SIZE)
        cursor_fail(records);
    record->whole = cursor_take(records, size);
    return !records->failed;
}

bool record_get_process(const struct record *record, struct process_record *process)
{
    struct cursor fields = record_fields(record);
    process->pid = cursor_varint(&fields);
    process->parent_pid = cursor_varint(&fields);
    process->uid = cursor_varint(&fields);
    process->start_time = cursor_varint(&fields);
    process->frequency = cursor_varint(&fields);
    process->wall_clock = cursor_varint(&fields);
    process->metrics = cursor_varint(&fields);
    process->name = cursor_string(&fields);
    process->service = cursor_string(&fields);
    process->host = cursor_string(&fields);
    process->runtime = cursor_string(&fields);
    process->is_outside = fields.left ? cursor_varint(&fields) : 0;
    return !fields.failed;
}

bool record_get_thread(const struct record *record, struct thread_record *thread)
{
    struct cursor fields = record_fields(record);
    thread->id = cursor_varint(&fields);
    thread->tid = cursor_varint(&fields);
    thread->name = cursor_string(&fields);
    return !fields.failed;
}

bool record_get_labels(const struct record *record, struct labels_record *labels)
{
    struct cursor fields = record_fields(record);
    labels->id = cursor_varint(&fields);
    labels->pairs = cursor_string(&fields);
    return !fields.failed;
}

bool record_get_module(const struct record *record, struct module_record *module)
{
    struct cursor fields = record_fields(record);
    module->id = cursor_varint(&fields);
    module->address = cursor_varint(&fields);
    module->size = cursor_varint(&fields);
    module->link_address = cursor_varint(&fields);
    module->file_size = cursor_varint(&fields);
    module->file_modified = cursor_varint(&fields);
    module->build_id = cursor_string(&fields);
    module->path = cursor_string(&fields);
    return !fields.failed;
}

bool record_get_code(const struct record *record, struct code_record *code)
{
    struct cursor fields = record_fields(record);
    code->id = cursor_varint(&fields);
    code->address = cursor_varint(&fields);
    code->size = cursor_varint(&fields);
    code->line = cursor_varint(&fields);
    code->name = cursor_string(&fields);
    code->module = cursor_string(&fields);
    code->file = cursor_string(&fields);
    code->lines = cursor_string(&fields);
    code->offsets_are_lines = fields.left ? cursor_varint(&fields) : 0;
    return !fields.failed;
}

bool record_get_names(const struct record *record, struct names_record *names)
{
    struct cursor fields = record_fields(record);
    names->file_size = cursor_varint(&fields);
    names->file_modified = cursor_varint(&fields);
    names->build_id = cursor_string(&fields);
    names->path = cursor_string(&fields);
    names->strings = cursor_string(&fields);
    names->symbols = cursor_string(&fields);
    names->functions = cursor_string(&fields);
    names->addresses = cursor_string(&fields);
    names->chains = cursor_string(&fields);
    return !fields.failed;
}

bool record_get_tally(const struct record *record, struct tally_record *tally)
{
    struct cursor fields = record_fields(record);
    tally->time = cursor_varint(&fields);
    uint64_t count = cursor_varint(&fields);
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        tally->counters[i] = i < count ? cursor_varint(&fields) : 0;
    return !fields.failed;
}

bool record_get_note(const struct record *record, struct note_record *note)
{
    struct cursor fields = record_fields(record);
    note->time = cursor_varint(&fields);
    note->text = cursor_string(&fields);
    return !fields.failed;
}

bool record_get_obstacle(const struct record *record, struct obstacle_record *obstacle)
{
    struct cursor fields = record_fields(record);
    obstacle->time = cursor_varint(&fields);
    obstacle->kind = cursor_varint(&fields);
    obstacle->error = cursor_varint(&fields);
    return !fields.failed;
}

bool record_get_gap(const struct record *record, struct gap_record *gap)
{
    struct cursor fields = record_fields(record);
    gap->time = cursor_varint(&fields);
    gap->ring = cursor_varint(&fields);
    gap->first_ordinal = cursor_varint(&fields);
    gap->count = cursor_varint(&fields);
    return !fields.failed;
}

bool record_get_merged(const struct record *record, struct merged_record *merged)
{
    struct cursor fields = record_fields(record);
    merged->parts = cursor_string(&fields);
    return !fields.failed;
}

bool record_get_end(const struct record *record, struct end_record *end)
{
    struct cursor fields = record_fields(record);
    end->time = cursor_varint(&fields);
    return !fields.failed;
}

bool record_get_run(const struct record *record, struct run_record *run)
{
    struct cursor fields = record_fields(record);
    run->start_time = cursor_varint(&fields);
    run->end_time = cursor_varint(&fields);
    run->cpu_nanoseconds = cursor_varint(&fields);
    run->accounted_nanoseconds = cursor_varint(&fields);
    return !fields.failed;
}

bool record_get_sample(const struct record *record, struct sample *sample,
                       uint64_t frames[static STACK_DEPTH_MAX])
{
    struct cursor fields = record_fields(record);
    sample->ordinal = cursor_varint(&fields);
    sample->time = cursor_varint(&fields);
    sample->thread = cursor_varint(&fields);
    sample->labels = cursor_varint(&fields);
    sample->metric = cursor_varint(&fields);
    sample->flags = cursor_varint(&fields);
    sample->value = cursor_varint(&fields);
    uint64_t depth = cursor_varint(&fields);
    if (depth > STACK_DEPTH_MAX)
        return false;
    struct bytes stack = cursor_take(&fields, depth * sizeof *frames);
    memcpy(frames, stack.data, stack.size);
    sample->depth = depth;
    sample->frames = frames;
    sample->count = sample->flags & SAMPLE_COUNTED ? cursor_varint(&fields) : 0;
    sample->summed = sample->flags & SAMPLE_COUNTED ? cursor_varint(&fields) : 0;
    sample->detail = sample->flags & SAMPLE_COUNTED ? cursor_varint(&fields) : 0;
    return !fields.failed;
}
