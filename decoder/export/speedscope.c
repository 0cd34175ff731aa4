/* The document is streamed, since as a tree it would take some fifty bytes for every frame. */
#include "config.h"

#include "decoder/export/speedscope.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

static void print_json(FILE *stream, const char *before, json_t *value)
{
    fputs(before, stream);
    json_dumpf(allocated(value), stream, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
}

static void print_frames(FILE *stream, const struct profile *profile)
{
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        const char *module = profile->modules.items[function->module].name;
        print_json(stream, i ? ",\n" : "\n",
                   json_pack("{s:s, s:s, s:o*}", "name", function->name, "file",
                             *function->file ? function->file : module, "line",
                             function->line ? json_integer(function->line) : NULL));
    }
}

static int compare_rows(const void *left_row, const void *right_row, void *all_threads)
{
    const struct profile_row *left = left_row, *right = right_row;
    const struct profile_thread *threads = all_threads;
    if (threads[left->thread].weight.value != threads[right->thread].weight.value)
        return threads[left->thread].weight.value > threads[right->thread].weight.value ? -1 : 1;
    if (left->thread != right->thread)
        return left->thread < right->thread ? -1 : 1;
    if (left->time != right->time)
        return left->time < right->time ? -1 : 1;
    return (left->stack > right->stack) - (left->stack < right->stack);
}

static void print_thread(FILE *stream, const struct profile *profile,
                         const struct profile_row *rows, size_t count)
{
    const struct profile_thread *thread = &profile->threads.items[rows->thread];
    const struct profile_process *process = &profile->processes.items[thread->process];
    print_json(stream, "{\"type\":\"sampled\",\"name\":",
               json_sprintf("%s (pid %u), thread %s (%u)", process->name, process->pid,
                            thread->name, thread->tid));
    fprintf(stream, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":%" PRIu64 ",\"samples\":[",
            metric_info(profile->metric)->quantity->unit, thread->weight.value);

    frame_list frames = {0};
    for (size_t i = 0; i < count; i++) {
        profile_stack_frames(profile, rows[i].stack, &frames);
        fputs(i ? ",\n[" : "\n[", stream);
        for (size_t level = 0; level < frames.count; level++)
            fprintf(stream, "%u%c", frames.items[level].function,
                    level + 1 < frames.count ? ',' : ']');
    }
    free(frames.items);

    fputs("],\n\"weights\":[", stream);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "%s%" PRIu64, i ? "," : "", rows[i].weight.value);
    fputs("]}", stream);
}

static void print_threads(FILE *stream, const struct profile *profile)
{
    size_t count = profile->rows.count;
    if (!count)
        return;
    struct profile_row *rows = allocated(calloc(count, sizeof *rows));
    memcpy(rows, profile->rows.items, count * sizeof *rows);
    qsort_r(rows, count, sizeof *rows, compare_rows, profile->threads.items);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && rows[end].thread == rows[first].thread)
            end++;
        fputs(first ? ",\n" : "\n", stream);
        print_thread(stream, profile, rows + first, end - first);
    }
    free(rows);
}

void speedscope_write(FILE *stream, const struct profile *profile)
{
    fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
          "\"exporter\":\"" PACKAGE_NAME "@" PACKAGE_VERSION "\",\"activeProfileIndex\":0,\n",
          stream);
    print_json(stream, "\"name\":",
               json_string(profile->processes.count ? profile->processes.items[0].name : "prof"));
    fputs(",\n\"shared\":{\"frames\":[", stream);
    print_frames(stream, profile);
    fputs("]},\n\"profiles\":[", stream);
    print_threads(stream, profile);
    fputs("]}\n", stream);
}
