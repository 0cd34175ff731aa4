#include "format/record.h"

bool record_put_process(struct writer *writer, const struct process_record *process)
{
    size_t start = record_begin(writer, RECORD_PROCESS);
    writer_varint(writer, process->pid);
    writer_varint(writer, process->parent_pid);
    writer_varint(writer, process->uid);
    writer_varint(writer, process->start_time);
    writer_varint(writer, process->frequency);
    writer_varint(writer, process->wall_clock);
    writer_varint(writer, process->metrics);
    writer_string(writer, process->name);
    writer_string(writer, process->service);
    writer_string(writer, process->host);
    writer_string(writer, process->runtime);
    if (process->is_outside)
        writer_varint(writer, process->is_outside);
    return record_end(writer, start);
}

bool record_put_thread(struct writer *writer, const struct thread_record *thread)
{
    size_t start = record_begin(writer, RECORD_THREAD);
    writer_varint(writer, thread->id);
    writer_varint(writer, thread->tid);
    writer_string(writer, thread->name);
    return record_end(writer, start);
}

bool record_put_labels(struct writer *writer, const struct labels_record *labels)
{
    size_t start = record_begin(writer, RECORD_LABELS);
    writer_varint(writer, labels->id);
    writer_string(writer, labels->pairs);
    return record_end(writer, start);
}

bool record_put_module(struct writer *writer, const struct module_record *module)
{
    size_t start = record_begin(writer, RECORD_MODULE);
    writer_varint(writer, module->id);
    writer_varint(writer, module->address);
    writer_varint(writer, module->size);
    writer_varint(writer, module->link_address);
    writer_varint(writer, module->file_size);
    writer_varint(writer, module->file_modified);
    writer_string(writer, module->build_id);
    writer_string(writer, module->path);
    return record_end(writer, start);
}

bool record_put_code(struct writer *writer, const struct code_record *code)
{
    size_t start = record_begin(writer, RECORD_CODE);
    writer_varint(writer, code->id);
    writer_varint(writer, code->address);
    writer_varint(writer, code->size);
    writer_varint(writer, code->line);
    writer_string(writer, code->name);
    writer_string(writer, code->module);
    writer_string(writer, code->file);
    writer_string(writer, code->lines);
    if (code->offsets_are_lines)
        writer_varint(writer, code->offsets_are_lines);
    return record_end(writer, start);
}

bool record_put_names(struct writer *writer, const struct names_record *names)
{
    size_t start = record_begin(writer, RECORD_NAMES);
    writer_varint(writer, names->file_size);
    writer_varint(writer, names->file_modified);
    writer_string(writer, names->build_id);
    writer_string(writer, names->path);
    writer_string(writer, names->strings);
    writer_string(writer, names->symbols);
    writer_string(writer, names->functions);
    writer_string(writer, names->addresses);
    writer_string(writer, names->chains);
    return record_end(writer, start);
}

bool record_put_sample(struct writer *writer, const struct sample *sample)
{
    size_t start = record_begin(writer, RECORD_SAMPLE);
    writer_varint(writer, sample->ordinal);
    writer_varint(writer, sample->time);
    writer_varint(writer, sample->thread);
    writer_varint(writer, sample->labels);
    writer_varint(writer, sample->metric);
    writer_varint(writer, sample->flags);
    writer_varint(writer, sample->value);
    writer_varint(writer, sample->depth);
    writer_put(writer, sample->frames, sample->depth * sizeof *sample->frames);
    if (sample->flags & SAMPLE_COUNTED) {
        writer_varint(writer, sample->count);
        writer_varint(writer, sample->summed);
        writer_varint(writer, sample->detail);
    }
    return record_end(writer, start);
}

bool record_put_tally(struct writer *writer, const struct tally_record *tally)
{
    size_t start = record_begin(writer, RECORD_TALLY);
    writer_varint(writer, tally->time);
    writer_varint(writer, COUNTER_COUNT);
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        writer_varint(writer, tally->counters[i]);
    return record_end(writer, start);
}

bool record_put_note(struct writer *writer, const struct note_record *note)
{
    size_t start = record_begin(writer, RECORD_NOTE);
    writer_varint(writer, note->time);
    writer_string(writer, note->text);
    return record_end(writer, start);
}

bool record_put_obstacle(struct writer *writer, const struct obstacle_record *obstacle)
{
    size_t start = record_begin(writer, RECORD_OBSTACLE);
    writer_varint(writer, obstacle->time);
    writer_varint(writer, obstacle->kind);
    writer_varint(writer, obstacle->error);
    return record_end(writer, start);
}

bool record_put_gap(struct writer *writer, const struct gap_record *gap)
{
    size_t start = record_begin(writer, RECORD_GAP);
    writer_varint(writer, gap->time);
    writer_varint(writer, gap->ring);
    writer_varint(writer, gap->first_ordinal);
    writer_varint(writer, gap->count);
    return record_end(writer, start);
}

bool record_put_merged(struct writer *writer, const struct merged_record *merged)
{
    size_t start = record_begin(writer, RECORD_MERGED);
    writer_string(writer, merged->parts);
    return record_end(writer, start);
}

bool record_put_end(struct writer *writer, const struct end_record *end)
{
    size_t start = record_begin(writer, RECORD_END);
    writer_varint(writer, end->time);
    return record_end(writer, start);
}

bool record_put_run(struct writer *writer, const struct run_record *run)
{
    size_t start = record_begin(writer, RECORD_RUN);
    writer_varint(writer, run->start_time);
    writer_varint(writer, run->end_time);
    writer_varint(writer, run->cpu_nanoseconds);
    writer_varint(writer, run->accounted_nanoseconds);
    return record_end(writer, start);
}
