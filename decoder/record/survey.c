#include "decoder/record/survey.h"

#include "decoder/query/times.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define CLOCK_SLACK_SECONDS 0.05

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
        survey->nanoseconds += survey->reader.accounts.items[i].startup;
        if (stream->samples || survey->reader.accounts.items[i].startup)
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

/* Its pid may since have gone to a process that started after the stream did. */
static bool is_running(const struct profile_process *process)
{
    char path[32], text[1024] = "";
    snprintf(path, sizeof path, "/proc/%u/stat", process->pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const char *after_name = fread(text, 1, sizeof text - 1, file) ? strrchr(text, ')') : NULL;
    fclose(file);

    char state;
    double start_ticks;
    if (!after_name || sscanf(after_name,
                              ") %c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s "
                              "%*s %*s %*s %*s %*s %lf",
                              &state, &start_ticks) != 2)
        return false;
    struct timespec uptime;
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    double age = (double)uptime.tv_sec + (double)uptime.tv_nsec / 1e9 -
                 start_ticks / (double)sysconf(_SC_CLK_TCK);
    double stream_age = ((double)time_now() - (double)process->start_time) / 1e6;
    return state != 'Z' && state != 'X' && age > stream_age - CLOCK_SLACK_SECONDS;
}

/* The kernel's count is of the processes that were waited for, so it lacks those that live on. */
double survey_find_survivors(struct survey *survey)
{
    double cpu_nanoseconds = 0;
    for (size_t i = 0; i < survey->streams.count; i++) {
        struct surveyed_stream *stream = &survey->streams.items[i];
        const struct losses *own = &survey->reader.accounts.items[i].losses;
        stream->lives_on = stream->recorded->has_process && is_running(&stream->recorded->process);
        if (stream->lives_on)
            cpu_nanoseconds += losses_cpu_time(own);
    }
    return cpu_nanoseconds;
}

void survey_settle(struct survey *survey, const struct output *output, double cpu_nanoseconds)
{
    double accounted = losses_cpu_time(&survey->losses);
    output_end_run(output, cpu_nanoseconds, accounted);
    survey->losses.unfinished_runs = 0;
    survey->losses.unreported = fmax(cpu_nanoseconds - accounted, 0);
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
