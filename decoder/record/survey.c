#include "decoder/record/survey.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void list_new_streams(struct survey *survey)
{
    while (survey->streams.count < survey->reader.streams.streams.count)
        ARRAY_EXTEND(&survey->streams, 1);
}

static void receive_sample(void *context, uint32_t number, const struct sample *sample,
                           __attribute__((unused)) uint32_t stack)
{
    struct survey *survey = context;
    list_new_streams(survey);
    struct surveyed_stream *stream = &survey->streams.items[number];
    for (uint32_t i = 0; i < sample->depth; i++) {
        if (!frame_id(sample->frames[i]))
            intern(&stream->bare_addresses, &sample->frames[i], sizeof(uint64_t));
    }
    if (sample->metric != METRIC_TIME)
        return;
    stream->samples++;
    stream->bare_leaves += sample->depth && !frame_id(sample->frames[0]);
    stream->cpu_nanoseconds += sample->flags & SAMPLE_OFF_CPU ? 0 : sample->value;
    survey->nanoseconds += sample->value;
}

static void visit_item(void *reader, const struct source_file *file, const struct scan_item *item)
{
    reader_take(reader, file, item);
}

static void add_up(struct survey *survey)
{
    struct intern_table pids = {0}; /* a process has a stream for each exec */
    list_new_streams(survey);
    for (size_t i = 0; i < survey->streams.count; i++) {
        struct surveyed_stream *stream = &survey->streams.items[i];
        stream->recorded = &survey->reader.streams.streams.items[i];
        survey->samples += stream->samples;
        survey->cpu_nanoseconds += stream->cpu_nanoseconds;
        if (stream->samples)
            intern(&pids, &stream->recorded->process.pid, sizeof(uint32_t));
    }
    survey->processes = intern_count(&pids);
    survey->losses = reader_losses(&survey->reader, NULL);
    intern_free(&pids);
}

void survey_read(struct survey *survey, const struct output *output)
{
    *survey = (struct survey){.reader = {.streams = {.strings = &survey->strings},
                                         .ordinals = &survey->ordinals,
                                         .unpacker = packed_reader_new(),
                                         .receive = receive_sample,
                                         .context = survey}};
    /* By descriptor, since the command may have moved the file. */
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", output->descriptor);
    if (lseek(output->descriptor, 0, SEEK_END) > 0)
        source_read(&(struct source){.context = &survey->reader, .visit = visit_item}, path);
    reader_finish(&survey->reader);
    add_up(survey);
}

bool survey_has_binary(const struct survey *survey, const struct surveyed_stream *stream,
                       const char *pattern)
{
    for (size_t i = 0; i < stream->recorded->binaries.count; i++) {
        uint32_t binary = stream->recorded->binaries.items[i];
        const char *name = basename(survey->reader.streams.binaries.items[binary].path);
        if (!fnmatch(pattern, name, FNM_EXTMATCH))
            return true;
    }
    return false;
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < survey->streams.count; i++)
        intern_free(&survey->streams.items[i].bare_addresses);
    free(survey->streams.items);
    reader_free(&survey->reader);
    ordinals_free(&survey->ordinals);
    string_pool_free(&survey->strings);
}
