/* The state that the parts of the outside sampler share, and how each of them writes a sample. */
#ifndef DECODER_OUTSIDE_SAMPLER_H
#define DECODER_OUTSIDE_SAMPLER_H

#include "decoder/outside/kernel/clock.h"
#include "decoder/outside/kernel/kallsyms.h"
#include "decoder/outside/outside.h"
#include "decoder/outside/stack/stacks.h"

/* A number that the kernel has given out, and that /proc did not show yet. */
struct unseen_pid {
    pid_t pid;
    int64_t given_at;
    int64_t retry_at;
};

/* See discovery.h. */
struct discovery {
    int file; /* that tells the last pid; -1 if there is none */
    pid_t last_pid;
    int64_t looked_at;
    int64_t news_at; /* when it last found anything */
    ARRAY(struct unseen_pid) unseen;
    pid_list ancestors; /* ours; one of them adopts any orphan of the command's */
};

/* Each is told once. */
enum note_topic {
    NOTE_NOT_ATTACHED,
    NOTE_NOT_READ,
    NOTE_KERNEL_NOT_SAMPLED,
    NOTE_KERNEL_NOT_NAMED,
    NOTE_OLDER_CHILDREN,
    NOTE_NO_DESCRIPTORS,
    NOTE_NO_PROFD,
    NOTE_RUNNING_PYTHON,
    NOTE_COUNT
};

struct outside {
    struct outside_settings settings;
    int64_t period;
    _Atomic int64_t from;
    int64_t until;
    bool is_recording;
    bool follows_machine;
    bool follows_command;
    int64_t command_born_at;
    char socket_variable[128]; /* PROF_SOCKET=..., which marks the command's descendants */

    struct processes processes;
    struct perf_events events;
    int perf_error; /* why the rings could not be made, or 0 */
    struct discovery discovery;
    struct kallsyms kallsyms;
    struct uplink uplink;
    struct remote_space *space;
    struct stack_trace trace;

    int64_t drained_at;
    int64_t deep_at; /* when a sample last needed more than the copy */
    size_t sleeping_threads;
    int64_t look_at;    /* when a waiting thread is next due */
    int64_t rest_until; /* no waiting thread is looked at before this */
    _Atomic uint64_t samples;
    uint64_t dropped;
    int64_t cpu_time; /* of the processes that have been retired, like the next */
    int64_t charged;
    ARRAY(struct outside_perf_map) perf_maps;
    char *notes[NOTE_COUNT];

    pthread_t thread;
    bool has_thread;
    int stop_event;
    int end_event;
};

/* Whether perf events tell us of the process's threads, children and code at present. */
static inline bool is_followed(const struct outside *outside, const struct process *process)
{
    return process->has_events && outside->is_recording;
}

void sampler_open_stream(struct outside *outside, struct process *process);
void sampler_write(struct outside *outside, struct process *process,
                   const struct outside_sample *sample);

/* Reads the process's CPU clock into its account. False if the process is gone. */
bool sampler_count_cpu(struct process *process);

__attribute__((format(printf, 3, 4), nonnull(3))) void
sampler_note(struct outside *outside, enum note_topic topic, const char *format, ...);

#endif
