#include "decoder/outside/sampler.h"

#include "common/mono_assembly.h"
#include "decoder/outside/target/file_access.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define KERNEL_NAME_LENGTH 15
#define PERF_MAPS_MAX      1024

/* The kernel cuts a name short, and the program's file has the rest. */
static void name_process(const struct process *process, char name[ANCHOR_TEXT_SIZE])
{
    const struct module *program = strlen(process->name) == KERNEL_NAME_LENGTH
                                       ? modules_named(&process->modules, process->name)
                                       : NULL;
    const char *path = program ? program->file->path : NULL;
    if (path)
        snprintf(name, ANCHOR_TEXT_SIZE, "%.*s", (int)mapping_name_size(basename(path)),
                 basename(path));
    else
        snprintf(name, ANCHOR_TEXT_SIZE, "%s", process->name);

    char arguments[PATH_MAX] = "";
    int file = is_mono_launcher(name) ? proc_open(process->pid, process->pid, "cmdline") : -1;
    if (file < 0)
        return;
    const char *assembly = proc_reread(file, arguments, sizeof arguments)
                               ? mono_assembly_in(arguments, sizeof arguments - 1)
                               : NULL;
    if (assembly)
        snprintf(name, ANCHOR_TEXT_SIZE, "%.*s", ANCHOR_TEXT_SIZE - 1, assembly);
    close(file);
}

void sampler_open_stream(struct outside *outside, struct process *process)
{
    if (process->stream.id)
        return;
    if (!uplink_connect(&outside->uplink))
        sampler_note(outside, NOTE_NO_PROFD,
                     "the samples taken from outside are lost: cannot "
                     "reach profd: %s",
                     strerror(errno));
    char name[ANCHOR_TEXT_SIZE], service[ANCHOR_TEXT_SIZE], host[ANCHOR_TEXT_SIZE] = "";
    name_process(process, name);
    snprintf(service, sizeof service, "%s", outside->settings.service ?: "");
    gethostname(host, sizeof host - 1);
    struct task_status status;
    if (!process->ended_at && proc_status(process->pid, &status))
        process->uid = status.uid;
    if (!process->ended_at && outside->settings.scope == OUTSIDE_WHERE_NEEDED)
        libprof_describe(&process->libprof, process_living_tid(process), name, service, host);

    struct process_record record = {
        .pid = process->pid,
        .parent_pid = process->parent,
        .uid = process->uid,
        .start_time = uplink_time(&outside->uplink, MAX(process->seen_at, outside->from)),
        .frequency = outside->settings.frequency,
        .wall_clock = outside->settings.waits,
        .metrics = 1u << METRIC_TIME,
        .is_outside = true,
        .name = bytes_of_text(name, sizeof name),
        .service = bytes_of_text(*service ? service : name, sizeof service),
        .host = bytes_of_text(host, sizeof host),
    };
    stream_open(&outside->uplink, &process->stream, &record);
}

/* The map is read at the end, when the process and its container may be gone. */
static void keep_way_to_perf_map(struct outside *outside, struct process *process)
{
    process->has_perf_map = true;
    struct task_status status;
    struct task_stat stat;
    if (outside->perf_maps.count == PERF_MAPS_MAX || !proc_status(process->pid, &status) ||
        !proc_stat(process->pid, process->pid, &stat))
        return;
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/root/tmp", process_living_tid(process));
    int folder = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder >= 0)
        ARRAY_PUSH(&outside->perf_maps,
                   ((struct outside_perf_map){process->stream.id, folder, status.inner_pid,
                                              uplink_time(&outside->uplink, stat.born_at)}));
}

void sampler_write(struct outside *outside, struct process *process,
                   const struct outside_sample *sample)
{
    sampler_open_stream(outside, process);
    stream_add(&outside->uplink, &process->stream, &process->modules, sample);
    outside->samples++;
    for (uint32_t i = 0; !process->has_perf_map && i < sample->depth; i++) {
        if (!frame_id(sample->frames[i]))
            keep_way_to_perf_map(outside, process);
    }
}

bool sampler_count_cpu(struct process *process)
{
    int64_t clock = proc_cpu_time(process->pid);
    if (clock < 0)
        return false;
    if (process->cpu_origin < 0)
        process->cpu_origin = MAX(clock - process->charged, 0);
    process->cpu_time = MAX(process->cpu_time, clock - process->cpu_origin);
    return true;
}

void sampler_note(struct outside *outside, enum note_topic topic, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!outside->notes[topic] && vasprintf(&outside->notes[topic], format, arguments) < 0)
        outside->notes[topic] = NULL;
    va_end(arguments);
}
