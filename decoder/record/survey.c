#include "decoder/record/survey.h"

#include "decoder/input/contents.h"
#include "decoder/input/source.h"
#include "decoder/samples/ordinals.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct reading {
    struct survey survey;
    struct packed_reader *reader;
    struct intern_table stream_ids;
    struct ledger ledger;
    struct surveyed_stream *stream; /* of the block at hand */
};

static void keep_process(struct surveyed_stream *stream, struct record record)
{
    char *copy = allocated(malloc(record.whole.size));
    record.whole.data = memcpy(copy, record.whole.data, record.whole.size);
    struct process_record process;
    if (!record_get_process(&record, &process) ||
        (stream->process.runtime.size && !process.runtime.size)) {
        free(copy);
        return;
    }
    free(stream->process_bytes);
    stream->process_bytes = copy;
    stream->process = process;
}

static void visit_record(void *context, const struct record *record)
{
    struct surveyed_stream *stream = ((struct reading *)context)->stream;
    struct module_record module;
    struct tally_record tally;
    if (record->type == RECORD_PROCESS) {
        keep_process(stream, *record);
    } else if (record->type == RECORD_MODULE && record_get_module(record, &module)) {
        intern(&stream->module_paths, module.path.data, module.path.size);
    } else if (record->type == RECORD_TALLY && record_get_tally(record, &tally)) {
        for (size_t i = 0; i < COUNTER_COUNT; i++) {
            if (tally.counters[i] > stream->counters[i])
                stream->counters[i] = tally.counters[i];
        }
    }
}

static void visit_sample(void *context, uint16_t ring, const struct sample *sample, uint32_t stack)
{
    (void)stack;
    struct reading *reading = context;
    struct surveyed_stream *stream = reading->stream;
    if (!ledger_add(ledger_ring(&reading->ledger, stream->id, ring), sample->ordinal,
                    (struct origin){0}))
        return;
    for (uint32_t i = 0; i < sample->depth; i++) {
        if (!frame_id(sample->frames[i]))
            intern(&stream->bare_addresses, &sample->frames[i], sizeof(uint64_t));
    }
    if (sample->metric != METRIC_TIME)
        return;
    stream->samples++;
    stream->bare_leaves += sample->depth && !frame_id(sample->frames[0]);
    stream->cpu_nanoseconds += sample->flags & SAMPLE_OFF_CPU ? 0 : sample->value;
    reading->survey.nanoseconds += sample->value;
}

static void visit_item(void *context, const struct source_file *file, const struct scan_item *item)
{
    (void)file;
    struct reading *reading = context;
    if (item->kind != SCAN_BLOCK)
        return;
    uint32_t index = intern(&reading->stream_ids, &item->header.stream, sizeof(uint64_t));
    if (index >= reading->survey.streams.count)
        ARRAY_EXTEND(&reading->survey.streams, 1)->id = item->header.stream;
    reading->stream = &reading->survey.streams.items[index];
    contents_read(reading->reader, item,
                  &(struct packed_visitor){reading, visit_record, visit_sample});
}

static void add_up(struct survey *survey, const struct ledger *ledger)
{
    struct intern_table pids = {0}; /* a process has a stream for each exec */
    for (size_t i = 0; i < survey->streams.count; i++) {
        const struct surveyed_stream *stream = &survey->streams.items[i];
        survey->samples += stream->samples;
        survey->cpu_nanoseconds += stream->cpu_nanoseconds;
        survey->uncovered_nanoseconds += stream->counters[COUNTER_UNCOVERED_NANOSECONDS];
        survey->lost_samples +=
            stream->counters[COUNTER_DROPPED_RING_FULL] + stream->counters[COUNTER_DROPPED_NO_RING];
        if (stream->samples)
            intern(&pids, &stream->process.pid, sizeof stream->process.pid);
    }
    for (size_t i = 0; i < ledger->rings.count; i++)
        survey->lost_samples += ledger_missing(&ledger->rings.items[i]);
    survey->processes = intern_count(&pids);
    intern_free(&pids);
}

struct survey survey_read(const struct output *output)
{
    struct reading reading = {.reader = packed_reader_new()};
    /* By descriptor, since the command may have moved the file. */
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", output->descriptor);
    if (lseek(output->descriptor, 0, SEEK_END) > 0)
        source_read(&(struct source){.context = &reading, .visit = visit_item}, path);
    add_up(&reading.survey, &reading.ledger);

    ledger_free(&reading.ledger);
    intern_free(&reading.stream_ids);
    packed_reader_free(reading.reader);
    return reading.survey;
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < survey->streams.count; i++) {
        free(survey->streams.items[i].process_bytes);
        intern_free(&survey->streams.items[i].module_paths);
        intern_free(&survey->streams.items[i].bare_addresses);
    }
    free(survey->streams.items);
}
