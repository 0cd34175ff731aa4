#include "decoder/outside/target/processes.h"

#include "decoder/outside/kernel/clock.h"

#include <stdio.h>
#include <stdlib.h>

struct numbered {
    struct process *process;
    struct thread *thread;
};

static struct numbered numbered(const struct processes *processes, pid_t number)
{
    uint32_t index = intern_find(&processes->numbers, &number, sizeof number);
    return index == INTERN_ABSENT ? (struct numbered){0} : processes->by_number.items[index];
}

static struct numbered *entry_of(struct processes *processes, pid_t number)
{
    uint32_t index = intern(&processes->numbers, &number, sizeof number);
    if (index == processes->by_number.count)
        ARRAY_EXTEND(&processes->by_number, 1);
    return &processes->by_number.items[index];
}

struct process *processes_find(const struct processes *processes, pid_t pid)
{
    return numbered(processes, pid).process;
}

struct thread *processes_find_thread(const struct processes *processes, pid_t tid)
{
    return numbered(processes, tid).thread;
}

struct process *processes_add(struct processes *processes, pid_t pid, int64_t now)
{
    struct process *earlier = processes_find(processes, pid);
    if (earlier)
        processes_end(processes, earlier, now);
    struct process *process = allocated(malloc(sizeof *process));
    *process = (struct process){.pid = pid, .seen_at = now, .cpu_origin = -1};
    ARRAY_PUSH(&processes->all, process);
    processes->living++;
    return entry_of(processes, pid)->process = process;
}

struct thread *processes_add_thread(struct processes *processes, struct process *process, pid_t tid,
                                    const char *name)
{
    struct thread *earlier = processes_find_thread(processes, tid);
    struct thread *thread = allocated(malloc(sizeof *thread));
    *thread = (struct thread){.tid = tid, .process = process, .has_ended = process->ended_at};
    snprintf(thread->name, sizeof thread->name, "%s", name);
    ARRAY_PUSH(&process->threads, thread);
    process->living_threads += !thread->has_ended;
    if (earlier)
        processes_end_thread(processes, earlier, monotonic_now());
    return entry_of(processes, tid)->thread = thread;
}

void processes_list_threads(struct processes *processes, struct process *process)
{
    pid_list tids = proc_threads(process->pid);
    for (size_t i = 0; i < tids.count; i++) {
        const struct thread *known = processes_find_thread(processes, tids.items[i]);
        struct task_stat stat;
        if ((!known || known->process != process) &&
            proc_stat(process->pid, tids.items[i], &stat) && stat.state != 'Z' && stat.state != 'X')
            processes_add_thread(processes, process, tids.items[i], stat.name);
    }
    free(tids.items);
}

struct process *processes_add_running(struct processes *processes, pid_t pid, int64_t now)
{
    struct task_status status;
    struct task_stat stat;
    if (!proc_status(pid, &status) || status.pid != pid || !proc_stat(pid, pid, &stat))
        return NULL;
    struct process *process = processes_add(processes, pid, now);
    process->parent = status.parent;
    process->uid = status.uid;
    process->start_code = stat.start_code;
    process->start_stack = stat.start_stack;
    memcpy(process->name, stat.name, sizeof process->name);
    processes_list_threads(processes, process);
    if (!process->living_threads)
        processes_end(processes, process, now);
    return process;
}

struct process *processes_exec(struct processes *processes, struct process *old, const char *name,
                               int64_t now)
{
    struct process *process = processes_add(processes, old->pid, now);
    process->parent = old->parent;
    process->uid = old->uid;
    process->has_events = old->has_events;
    snprintf(process->name, sizeof process->name, "%s", name);
    const struct thread *before = processes_find_thread(processes, old->pid);
    struct thread *thread = processes_add_thread(processes, process, old->pid, name);
    thread->born_at = before && !before->waits.looked_at ? before->born_at : now;
    /* The scheduler's counts run on, so its waits go on from the last look. */
    if (before && old->threads.count == 1) {
        thread->waits.last = before->waits.last;
        thread->waits.looked_at = before->waits.looked_at;
    }
    return process;
}

void processes_end_thread(struct processes *processes, struct thread *thread, int64_t now)
{
    if (thread->has_ended)
        return;
    thread->has_ended = true;
    if (!--thread->process->living_threads)
        processes_end(processes, thread->process, now);
}

void processes_end(struct processes *processes, struct process *process, int64_t now)
{
    if (process->ended_at)
        return;
    process->ended_at = now;
    process->living_threads = 0;
    processes->living--;
    for (size_t i = 0; i < process->threads.count; i++)
        process->threads.items[i]->has_ended = true;
}

pid_t process_living_tid(const struct process *process)
{
    for (size_t i = 0; i < process->threads.count; i++) {
        if (!process->threads.items[i]->has_ended)
            return process->threads.items[i]->tid;
    }
    return process->pid;
}

pid_t thread_inner_tid(struct thread *thread)
{
    struct task_status status;
    if (!thread->inner_tid && proc_status(thread->tid, &status))
        thread->inner_tid = status.inner_tid;
    return thread->inner_tid;
}

void kept_stack_set(struct kept_stack *kept, const uint64_t *frames, uint32_t depth,
                    enum walk_end end)
{
    kept->frames.count = kept->labels.count = 0;
    kept->end = end;
    if (depth)
        memcpy(ARRAY_EXTEND(&kept->frames, depth), frames, depth * sizeof *frames);
}

static void free_thread(struct processes *processes, struct thread *thread)
{
    if (processes_find_thread(processes, thread->tid) == thread)
        entry_of(processes, thread->tid)->thread = NULL;
    free(thread->last_running.frames.items);
    free(thread->last_running.labels.items);
    free(thread->waits.stack.frames.items);
    free(thread->waits.stack.labels.items);
    free(thread);
}

void processes_prune_threads(struct processes *processes, struct process *process)
{
    size_t kept = 0;
    for (size_t i = 0; i < process->threads.count; i++) {
        struct thread *thread = process->threads.items[i];
        if (thread->has_ended && !thread->waits.is_watched)
            free_thread(processes, thread);
        else
            process->threads.items[kept++] = thread;
    }
    process->threads.count = kept;
}

void processes_remove(struct processes *processes, size_t index)
{
    struct process *process = processes->all.items[index];
    processes->all.items[index] = processes->all.items[--processes->all.count];
    processes->living -= !process->ended_at;
    if (processes_find(processes, process->pid) == process)
        entry_of(processes, process->pid)->process = NULL;
    for (size_t i = 0; i < process->threads.count; i++)
        free_thread(processes, process->threads.items[i]);
    free(process->threads.items);
    free(process->held.items);
    modules_free(&process->modules, &processes->files);
    watched_pages_expire(&process->watched, NEVER);
    libprof_view_free(&process->libprof);
    free(process);
}

void processes_free(struct processes *processes)
{
    while (processes->all.count)
        processes_remove(processes, 0);
    free(processes->all.items);
    free(processes->by_number.items);
    intern_free(&processes->numbers);
    files_free(&processes->files);
}
