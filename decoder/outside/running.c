#include "decoder/outside/running.h"

#include "decoder/outside/coverage.h"
#include "decoder/outside/stack/python_stacks.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define ATTACH_ROUNDS      3
#define HOLD_TIME          (300 * NS_PER_MS)
#define HOLD_PERIODS       16
#define KERNEL_FRAMES_MAX  256
#define KERNEL_MODULE_NAME "[kernel]"

struct held_sample {
    struct outside_sample sample;
    char thread_name[TASK_NAME_SIZE];
    uint32_t kernel_depth; /* the first frames are still the kernel's addresses */
    struct unconfirmed outer;
    uint64_t frames[];
};

/* A thread that starts meanwhile may have inherited events, or not, so it gets its own too. */
int running_attach(struct outside *outside, struct process *process, enum perf_start start)
{
    if (!outside->perf_error)
        outside->perf_error =
            outside->settings.perf_is_filtered ? EPERM : perf_events_open(&outside->events);
    int error = outside->perf_error;
    size_t attached = 0, tried = 0;
    for (int round = 0; round < ATTACH_ROUNDS && !error; round++) {
        processes_list_threads(&outside->processes, process);
        for (; tried < process->threads.count && !error; tried++) {
            struct thread *thread = process->threads.items[tried];
            error = thread->has_ended ? ESRCH
                                      : perf_events_attach(&outside->events, thread->tid, start);
            if (error == ESRCH) {
                processes_end_thread(&outside->processes, thread, monotonic_now());
                error = 0;
            } else if (!error) {
                thread->origin = thread->tid;
                attached++;
            }
        }
    }
    process->has_events = attached;
    process->modules_read_at = 0;
    return error ?: attached ? 0 : ESRCH;
}

/* Gives the function's name. Its address stays out of the profile: it is a secret of the kernel's.
 */
static const char *name_kernel_frame(struct outside *outside, uint64_t *frame)
{
    struct kernel_function *function = kallsyms_find(&outside->kallsyms, *frame);
    const char *name = function ? kallsyms_name(&outside->kallsyms, function) : KERNEL_MODULE_NAME;
    if (function && !function->id)
        function->id = frame_id(uplink_name_frame(&outside->uplink, name, KERNEL_MODULE_NAME));
    *frame = function ? frame_make(function->id, 0)
                      : uplink_name_frame(&outside->uplink, name, KERNEL_MODULE_NAME);
    return name;
}

static void write_held(struct outside *outside, struct process *process, struct held_sample *held)
{
    struct outside_sample sample = held->sample;
    sample.thread_name = held->thread_name;
    sample.frames = held->frames;
    if (held->outer.slots.size &&
        !watched_pages_confirm(&process->watched, held->outer.slots, sample.time)) {
        sample.depth = held->kernel_depth + held->outer.depth;
        sample.flags = (sample.flags & ~SAMPLE_WALK_MASK) | WALK_CHANGED;
    }
    const char *entry = "";
    for (uint32_t i = 0; i < held->kernel_depth; i++)
        entry = name_kernel_frame(outside, &held->frames[i]);
    if (strstr(entry, "page_fault"))
        sample.flags |= SAMPLE_PAGE_FAULT;
    if (held->kernel_depth && !outside->kallsyms.functions.count) {
        sample.frames += held->kernel_depth - 1;
        sample.depth -= held->kernel_depth - 1;
        sampler_note(outside, NOTE_KERNEL_NOT_NAMED,
                     "the kernel's functions have no names, since /proc/kallsyms shows no "
                     "addresses: that takes CAP_SYSLOG, and kernel.kptr_restrict below 2");
    }
    sampler_write(outside, process, &sample);
}

static bool is_ready(struct outside *outside, const struct held_sample *held, int64_t now)
{
    return (!held->kernel_depth || kallsyms_ready(&outside->kallsyms, now == NEVER)) &&
           (!held->outer.slots.size ||
            now - held->sample.time >= MAX(HOLD_TIME, HOLD_PERIODS * outside->period));
}

void running_release(struct outside *outside, struct process *process, int64_t now)
{
    size_t kept = 0;
    for (size_t i = 0; i < process->held.count; i++) {
        struct held_sample *held = process->held.items[i];
        if (is_ready(outside, held, now)) {
            write_held(outside, process, held);
            free(held);
        } else {
            process->held.items[kept++] = held;
        }
    }
    process->held.count = kept;
}

/* False for a kernel thread, and while an exit or an exec has left the process no stack. */
static bool has_user_stack(struct process *process, const struct perf_sample *sample)
{
    uintptr_t pc = sample->registers.value[REGISTER_PC];
    if (!sample->in_kernel || modules_at(&process->modules, pc))
        process->is_in_exec = false;
    return sample->registers.known && pc && !process->is_in_exec &&
           (sample->stack.size || !process->ended_at);
}

static struct held_sample *combine(const struct call_chain *kernel, const struct stack_trace *user)
{
    uint32_t kernel_depth = MIN(kernel->count, KERNEL_FRAMES_MAX);
    uint32_t user_depth = MIN(user->depth, STACK_DEPTH_MAX - kernel_depth);
    struct held_sample *held =
        allocated(malloc(sizeof *held + (kernel_depth + user_depth) * sizeof *held->frames));
    *held = (struct held_sample){
        .sample = {.flags = user_depth < user->depth ? WALK_TOO_DEEP : user->end,
                   .depth = kernel_depth + user_depth},
        .kernel_depth = kernel_depth};
    for (uint32_t i = 0; i < kernel_depth; i++)
        held->frames[i] = kernel->addresses[i] - (i > 0);
    memcpy(held->frames + kernel_depth, user->frames, user_depth * sizeof *user->frames);
    return held;
}

static void take_sample(struct outside *outside, struct thread *thread,
                        const struct perf_record *record)
{
    struct process *process = thread->process;
    const struct perf_sample *sample = &record->sample;
    if (record->time < outside->from || record->time >= outside->until ||
        !coverage_is_ours(outside, process))
        return;
    struct stack_trace *trace = &outside->trace;
    struct unconfirmed outer = {0};
    trace->depth = 0;
    trace->end = WALK_COMPLETE;
    if (has_user_stack(process, sample))
        outer = stack_of_sample(outside->space, thread, sample, record->time, outside->drained_at,
                                trace);
    if (!outside->notes[NOTE_RUNNING_PYTHON] && python_in(process))
        sampler_note(
            outside, NOTE_RUNNING_PYTHON,
            "Python's frames in %s are shown only where it waits: from outside, a running "
            "thread has moved on before they can be read. For its CPU time, start it under "
            "prof record, or preload libprof",
            process->name);
    if (outer.depth)
        outside->deep_at = record->time;
    if (outside->settings.waits && trace->depth) {
        bool is_cut = outer.slots.size &&
                      !watched_pages_confirm(&process->watched, outer.slots, record->time);
        kept_stack_set(&thread->last_running, trace->frames, is_cut ? outer.depth : trace->depth,
                       is_cut ? WALK_CHANGED : trace->end);
    }
    if (!trace->depth && !sample->kernel.count)
        return;

    struct held_sample *held = combine(&sample->kernel, trace);
    held->outer = outer;
    held->outer.depth = MIN(outer.depth, held->sample.depth - held->kernel_depth);
    held->sample.time = record->time;
    held->sample.value = outside->period;
    held->sample.flags |= SAMPLE_PERF_CLOCK | (sample->in_kernel ? SAMPLE_IN_KERNEL : 0);
    held->sample.tid = thread->tid;
    memcpy(held->thread_name, thread->name, sizeof held->thread_name);
    process->charged += outside->period;
    if (is_ready(outside, held, record->time)) {
        write_held(outside, process, held);
        free(held);
    } else {
        ARRAY_PUSH(&process->held, held);
    }
}

static void take_fork(struct outside *outside, struct thread *parent,
                      const struct perf_record *record)
{
    struct processes *processes = &outside->processes;
    struct process *process = parent->process;
    const struct thread *known = processes_find_thread(processes, record->subject.tid);
    if (record->subject.pid <= 0 || (known && !known->has_ended))
        return;
    if (record->subject.pid != process->pid) {
        const struct process *original = process;
        process = processes_add(processes, record->subject.pid, record->time);
        process->parent = original->pid;
        process->uid = original->uid;
        process->start_code = original->start_code;
        process->start_stack = original->start_stack;
        process->sampled_by = original->sampled_by;
        process->has_events = true;
        process->cpu_origin = 0;
        process->modules_read_at = original->modules_read_at;
        modules_copy(&process->modules, &original->modules);
        memcpy(process->name, parent->name, sizeof process->name);
    }
    struct thread *child =
        processes_add_thread(processes, process, record->subject.tid, parent->name);
    child->origin = parent->origin;
    child->born_at = record->time;
}

static void take_exec(struct outside *outside, struct thread *thread,
                      const struct perf_record *record)
{
    struct process *old = thread->process;
    struct process *process =
        processes_exec(&outside->processes, old, record->subject.name, record->time);
    process->threads.items[0]->origin = record->origin;
    process->modules_read_at = record->time;
    process->is_in_exec = true;
    if (old->cpu_origin >= 0 && old->sampled_by != SAMPLED_BY_LIBPROF)
        process->cpu_origin = old->cpu_origin + MAX(old->cpu_time, old->charged);
}

static void take_rename(struct outside *outside, const struct perf_record *record)
{
    struct thread *thread = processes_find_thread(&outside->processes, record->subject.tid);
    if (thread)
        snprintf(thread->name, sizeof thread->name, "%s", record->subject.name);
}

static void take_exit(struct outside *outside, struct thread *thread, int64_t time)
{
    struct process *process = thread->process;
    if (process->living_threads == 1 && process->sampled_by == SAMPLED_FROM_OUTSIDE)
        sampler_count_cpu(process);
    processes_end_thread(&outside->processes, thread, time);
}

/* The lost records may have told of new code, in any process. */
static void take_drop(struct outside *outside, struct process *process, uint64_t count)
{
    outside->dropped += count;
    process->dropped += count;
    for (size_t i = 0; i < outside->processes.all.count; i++)
        outside->processes.all.items[i]->modules_read_at = 0;
}

/* An unknown thread began while the events were off, or its fork record was dropped. */
static struct thread *thread_of(struct outside *outside, const struct perf_record *record)
{
    struct processes *processes = &outside->processes;
    struct thread *thread = processes_find_thread(processes, record->tid);
    if (thread && thread->process->pid == record->pid)
        return thread;
    if (record->pid <= 0) /* idle, or out of our namespace's sight */
        return NULL;
    struct process *process = processes_find(processes, record->pid);
    if (!process) {
        process = processes_add_running(processes, record->pid, record->time)
                      ?: processes_add(processes, record->pid, record->time);
        process->has_events = true;
    }
    thread = processes_find_thread(processes, record->tid);
    if (thread && thread->process == process)
        return thread;
    struct task_stat stat;
    bool lives = proc_stat(record->pid, record->tid, &stat);
    return processes_add_thread(processes, process, record->tid, lives ? stat.name : process->name);
}

static void receive(void *context, const struct perf_record *record)
{
    struct outside *outside = context;
    struct thread *thread = thread_of(outside, record);
    if (!thread)
        return;
    /* A thread that execs takes over the number of the first, which has ended by then. */
    if (!thread->origin || (record->kind == PERF_EXECUTED && thread->has_ended))
        thread->origin = record->origin;
    if (record->origin != thread->origin && record->kind != PERF_DROPPED)
        return;
    struct process *process = thread->process;
    switch (record->kind) {
    case PERF_SAMPLED:
        take_sample(outside, thread, record);
        break;
    case PERF_MAPPED:
        modules_add(&process->modules, &outside->processes.files, thread->tid, &record->mapping);
        break;
    case PERF_RENAMED:
        take_rename(outside, record);
        break;
    case PERF_EXECUTED:
        take_exec(outside, thread, record);
        break;
    case PERF_FORKED:
        take_fork(outside, thread, record);
        break;
    case PERF_EXITED:
        take_exit(outside, thread, record->time);
        break;
    case PERF_DROPPED:
        take_drop(outside, process, record->dropped);
        break;
    }
}

void running_drain(struct outside *outside, int64_t now)
{
    outside->drained_at = now;
    perf_events_drain(&outside->events, now, receive, outside);
}
