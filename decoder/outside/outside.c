#include "decoder/outside/coverage.h"
#include "decoder/outside/discovery.h"
#include "decoder/outside/refusal.h"
#include "decoder/outside/running.h"
#include "decoder/outside/waiting.h"

#include "decoder/model/metric.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#define DRAIN_INTERVAL      (16 * NS_PER_MS)
#define DRAIN_INTERVAL_DEEP (2 * NS_PER_MS) /* each drain is one more reading of a deep stack */
#define DEEP_MEMORY         (200 * NS_PER_MS)
#define FLUSH_INTERVAL      (250 * NS_PER_MS)
#define WATCH_LIFETIME      (20 * NS_PER_SECOND)
/* The kernel works on for a process after it has reported its end. */
#define AFTERLIFE (100 * NS_PER_MS)
/* CPU time in no sample is explained from this share on. */
#define GAP_SHARE       0.02
#define GAP_WORTH_WORDS (20 * NS_PER_MS)

struct outside *outside_new(const struct outside_settings *settings)
{
    struct outside *outside = allocated(calloc(1, sizeof *outside));
    outside->settings = *settings;
    outside->events.period = outside->period = NS_PER_SECOND / settings->frequency;
    outside->stop_event = outside->end_event = -1;
    outside->space = remote_space_new(&outside->processes.files, &outside->uplink);
    uplink_init(&outside->uplink, &outside->processes.files);
    discovery_begin(&outside->discovery);
    return outside;
}

static void add_every_process(struct outside *outside, int64_t now)
{
    pid_list pids = proc_processes();
    for (size_t i = 0; i < pids.count; i++) {
        struct process *process = processes_add_running(&outside->processes, pids.items[i], now);
        if (process)
            process->has_events = true;
    }
    free(pids.items);
}

static void begin_recording(struct outside *outside, int64_t now)
{
    struct processes *processes = &outside->processes;
    outside->is_recording = true;
    if (outside->follows_command && !outside->settings.delay)
        return;
    if (outside->follows_machine)
        add_every_process(outside, now);
    perf_events_enable(&outside->events, true);
    for (size_t i = 0; i < processes->all.count; i++) {
        struct process *process = processes->all.items[i];
        process->cpu_origin = -1;
        process->modules_read_at = 0;
        if (process->ended_at || outside->settings.scope == OUTSIDE_WHERE_NEEDED)
            continue;
        process->sampled_by = SAMPLED_FROM_OUTSIDE;
        sampler_count_cpu(process);
        /* Its code is read now, in case it ends before its first sample is taken up. */
        if (!outside->follows_machine) {
            processes_list_threads(processes, process);
            stack_prepare(process);
            stack_refresh_modules(outside->space, process, NEVER);
        }
    }
}

static void write_account(struct outside *outside, struct process *process)
{
    /* One that used less than a sample's worth gets no stream. The recording's total has it. */
    if (process->dropped || process->cpu_time >= GAP_WORTH_WORDS)
        sampler_open_stream(outside, process);
    stream_count(&process->stream, COUNTER_DROPPED_RING_FULL, process->dropped);
    stream_count(&process->stream, COUNTER_CHARGED_NANOSECONDS, process->charged);
    stream_count(&process->stream, COUNTER_CPU_NANOSECONDS,
                 MAX(process->cpu_time, process->charged));
}

static void retire(struct outside *outside, size_t index, int64_t now)
{
    struct process *process = outside->processes.all.items[index];
    outside->cpu_time += MAX(process->cpu_time, process->charged);
    outside->charged += process->charged;
    stream_close(&outside->uplink, &process->stream, now);
    processes_remove(&outside->processes, index);
}

/* With `is_last`, every process is retired. */
static void flush(struct outside *outside, int64_t now, bool is_last)
{
    struct processes *processes = &outside->processes;
    for (size_t i = processes->all.count; i--;) {
        struct process *process = processes->all.items[i];
        if (process->is_missing) /* its exit record was dropped */
            processes_end(processes, process, now);
        if (!process->ended_at && process->sampled_by == SAMPLED_FROM_OUTSIDE)
            process->is_missing = !sampler_count_cpu(process);
        running_release(outside, process, is_last ? NEVER : now);
        write_account(outside, process);
        processes_prune_threads(processes, process);
        bool is_over = process->ended_at && now - process->ended_at > AFTERLIFE &&
                       !process->held.count && !process->threads.count;
        if (is_last || is_over) {
            retire(outside, i, now);
        } else {
            stream_flush(&outside->uplink, &process->stream, now);
            watched_pages_expire(&process->watched, now - WATCH_LIFETIME);
        }
    }
}

/* Gives when to take the next turn. */
static int64_t take_turn(struct outside *outside, int64_t now)
{
    int64_t next = outside->is_recording ? outside->until : outside->from;
    if (outside->events.descriptors.count && outside->is_recording) {
        running_drain(outside, now);
        bool is_deep = outside->deep_at && now - outside->deep_at < DEEP_MEMORY;
        next = MIN(next, time_after(now, is_deep ? DRAIN_INTERVAL_DEEP : DRAIN_INTERVAL));
    }
    bool events_tell_all =
        outside->follows_machine || (outside->settings.scope == OUTSIDE_ALL_GIVEN &&
                                     outside->is_recording && !outside->notes[NOTE_NOT_ATTACHED]);
    if (!events_tell_all) {
        int64_t look_at = discovery_look(outside, now), check_at = coverage_check(outside, now);
        next = MIN(next, MIN(look_at, check_at));
    }
    if (outside->settings.waits && outside->is_recording) {
        if (now >= outside->rest_until)
            outside->look_at = waiting_look(outside, now);
        next = MIN(next, MAX(outside->look_at, outside->rest_until));
    }
    return next;
}

static void explain_gaps(struct outside *outside)
{
    int64_t gap = outside->cpu_time - outside->charged;
    if (!outside->events.descriptors.count || outside->events.sees_kernel || outside->dropped ||
        outside->notes[NOTE_NOT_ATTACHED] || gap < GAP_WORTH_WORDS ||
        (double)gap < GAP_SHARE * (double)outside->cpu_time)
        return;
    char *why = refusal_of_kernel(outside);
    sampler_note(outside, NOTE_KERNEL_NOT_SAMPLED,
                 "%s of CPU time in system calls and page faults is in no sample: %s",
                 metric_format(METRIC_TIME, (double)gap).text, why);
    free(why);
}

static void end_recording(struct outside *outside)
{
    perf_events_enable(&outside->events, false);
    int64_t now = monotonic_now();
    for (size_t i = 0; i < outside->processes.all.count; i++) {
        struct process *process = outside->processes.all.items[i];
        if (!process->ended_at && process->sampled_by == SAMPLED_FROM_OUTSIDE)
            sampler_count_cpu(process);
    }
    running_drain(outside, now);
    waiting_finish(outside, MIN(now, outside->until));
    /* The kernel tells of dropped records with the next one that it writes, if there is one. */
    struct perf_totals totals = perf_events_totals(&outside->events);
    if (totals.dropped > outside->dropped && outside->processes.all.count) {
        outside->processes.all.items[0]->dropped += totals.dropped - outside->dropped;
        outside->dropped = totals.dropped;
    }
    flush(outside, now, true);
    if (outside->settings.scope == OUTSIDE_ALL_GIVEN && !outside->follows_machine)
        outside->cpu_time = MAX(outside->cpu_time, (int64_t)totals.cpu_time);
    explain_gaps(outside);
    perf_events_close(&outside->events);
    uplink_close(&outside->uplink);
}

static void *run(void *context)
{
    struct outside *outside = context;
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS); /* see files.c */
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);

    for (int64_t now, flush_at = 0; (now = monotonic_now()) < outside->until;) {
        if (!outside->is_recording && now >= outside->from) {
            begin_recording(outside, now);
            pthread_setname_np(pthread_self(), "prof-recording");
        }
        int64_t next = take_turn(outside, now);
        if (now >= flush_at) {
            flush(outside, now, false);
            flush_at = now + FLUSH_INTERVAL;
        }
        bool is_empty =
            !outside->processes.living && !outside->follows_machine && !outside->follows_command;
        if (is_empty ||
            !perf_events_wait(&outside->events, MIN(next, flush_at), outside->stop_event))
            break;
    }
    end_recording(outside);
    eventfd_write(outside->end_event, 1);
    return NULL;
}

bool outside_start(struct outside *outside, const char *socket)
{
    const struct outside_settings *settings = &outside->settings;
    outside->uplink.path = socket;
    snprintf(outside->socket_variable, sizeof outside->socket_variable, "PROF_SOCKET=%s", socket);
    outside->from = (outside->command_born_at ?: monotonic_now()) + settings->delay;
    outside->until = settings->duration ? outside->from + settings->duration : NEVER;
    outside->stop_event = eventfd(0, EFD_CLOEXEC);
    outside->end_event = eventfd(0, EFD_CLOEXEC);
    int error = outside->stop_event < 0 || outside->end_event < 0
                    ? errno
                    : pthread_create(&outside->thread, NULL, run, outside);
    if (error)
        warnx("cannot start the outside sampler: %s", strerror(error));
    return outside->has_thread = !error;
}

int outside_end_descriptor(const struct outside *outside)
{
    return outside->end_event;
}

struct outside_progress outside_progress(const struct outside *outside)
{
    return (struct outside_progress){outside->samples,
                                     (double)(monotonic_now() - outside->from) / NS_PER_SECOND};
}

void outside_stop(struct outside *outside)
{
    if (outside->has_thread) {
        eventfd_write(outside->stop_event, 1);
        pthread_join(outside->thread, NULL);
    }
    outside->has_thread = false;
}

double outside_cpu_time(const struct outside *outside)
{
    return (double)outside->cpu_time;
}

const char *outside_note(const struct outside *outside, size_t index)
{
    for (size_t topic = 0; topic < NOTE_COUNT; topic++) {
        if (outside->notes[topic] && !index--)
            return outside->notes[topic];
    }
    return NULL;
}

bool outside_explains_gap(const struct outside *outside)
{
    return outside->notes[NOTE_NOT_ATTACHED] || outside->notes[NOTE_KERNEL_NOT_SAMPLED];
}

const struct outside_perf_map *outside_perf_map(const struct outside *outside, uint64_t stream)
{
    for (size_t i = 0; i < outside->perf_maps.count; i++) {
        if (outside->perf_maps.items[i].stream == stream)
            return &outside->perf_maps.items[i];
    }
    return NULL;
}

void outside_free(struct outside *outside)
{
    outside_stop(outside);
    perf_events_close(&outside->events);
    processes_free(&outside->processes);
    discovery_free(&outside->discovery);
    kallsyms_free(&outside->kallsyms);
    remote_space_free(outside->space);
    for (size_t i = 0; i < outside->perf_maps.count; i++)
        close(outside->perf_maps.items[i].folder);
    free(outside->perf_maps.items);
    for (size_t topic = 0; topic < NOTE_COUNT; topic++)
        free(outside->notes[topic]);
    if (outside->stop_event >= 0)
        close(outside->stop_event);
    if (outside->end_event >= 0)
        close(outside->end_event);
    free(outside);
}
