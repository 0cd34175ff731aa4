#include "decoder/outside/coverage.h"

#include "decoder/outside/refusal.h"
#include "decoder/outside/running.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

/* A process is looked at ever less often as it ages. */
#define CHECK_INTERVAL_LEAST (2 * NS_PER_MS)
#define CHECK_INTERVAL_MOST  (40 * NS_PER_MS)
#define CHECK_COST           (5 * NS_PER_US)
#define COST_SHARE           200
/* After so many children that needed us, their parent gets events for the next ones to inherit. */
#define CHILDREN_TO_FOLLOW_PARENT 2

static bool has_interpreter(const struct code_file *file)
{
    for (size_t i = 0; i < file->image.segment_count; i++) {
        if (file->image.segments[i].p_type == PT_INTERP)
            return true;
    }
    return false;
}

/* glibc's loader maps what is preloaded before any library that the program needs. */
static bool will_lack_libprof(const struct modules *modules)
{
    if (modules_named(modules, "ld-linux-x86") || modules_named(modules, "ld-linux-aarch") ||
        modules_named(modules, "ld-2."))
        return modules_named(modules, "libc.so") || modules_named(modules, "libc-2.");
    /* The kernel maps the vDSO last, after any interpreter. A 32-bit program has no modules. */
    if (modules_named(modules, "[vdso]"))
        return true;
    for (size_t i = 0; i < modules->loaded.count; i++) {
        if (has_interpreter(modules->loaded.items[i].file))
            return false;
    }
    return modules->loaded.count || modules->generated.count;
}

static enum sampled_by judge(struct outside *outside, struct process *process)
{
    if (outside->settings.scope == OUTSIDE_ALL_GIVEN)
        return SAMPLED_FROM_OUTSIDE;
    if (!libprof_module(&process->modules))
        return will_lack_libprof(&process->modules) ? SAMPLED_FROM_OUTSIDE : SAMPLED_BY_UNDECIDED;
    pid_t tid = process_living_tid(process);
    enum libprof_state state =
        libprof_look(&process->libprof, &process->modules, &outside->processes.files, tid);
    process->was_taken_over = state == LIBPROF_DORMANT;
    bool is_unasked = state == LIBPROF_IDLE && !process->libprof_is_ours &&
                      !proc_has_variable(tid, outside->socket_variable);
    if (state == LIBPROF_SAMPLING && !process->libprof_is_ours) {
        is_unasked = libprof_writes_elsewhere(&process->libprof, tid, outside->uplink.path);
        process->libprof_is_ours = !is_unasked;
    }
    if (state == LIBPROF_DORMANT || is_unasked)
        return SAMPLED_FROM_OUTSIDE;
    return state == LIBPROF_UNKNOWN ? process->sampled_by : SAMPLED_BY_LIBPROF;
}

static void decide(struct outside *outside, struct process *process)
{
    enum sampled_by verdict = judge(outside, process);
    if (process->was_taken_over) /* our stream must start after libprof's */
        process->seen_at = monotonic_now();
    if (verdict == SAMPLED_FROM_OUTSIDE && (process->was_taken_over || process->cpu_origin < 0)) {
        process->cpu_origin = -1;
        sampler_count_cpu(process);
    }
    process->sampled_by = verdict;
}

bool coverage_is_ours(struct outside *outside, struct process *process)
{
    if (process->sampled_by == SAMPLED_BY_UNDECIDED) {
        stack_refresh_modules(outside->space, process, NEVER);
        decide(outside, process);
    }
    return process->sampled_by == SAMPLED_FROM_OUTSIDE;
}

static void attach(struct outside *outside, struct process *process)
{
    stack_prepare(process);
    int error = running_attach(outside, process, PERF_START_NOW);
    if (error && error != ESRCH) {
        char *why = refusal_of_perf(outside, error, process->pid);
        sampler_note(outside, NOTE_NOT_ATTACHED,
                     "%s (pid %d) %s, and cannot be sampled from outside either: %s", process->name,
                     process->pid,
                     process->was_taken_over ? "is not safe for libprof" : "runs without libprof",
                     why);
        free(why);
    }
    /* Programs that live for a few milliseconds end before they are found. */
    struct process *parent = processes_find(&outside->processes, process->parent);
    if (!outside->perf_error && parent && !parent->ended_at && !parent->has_events &&
        ++parent->children_without_libprof == CHILDREN_TO_FOLLOW_PARENT)
        running_attach(outside, parent, PERF_START_NOW);
}

bool coverage_is_same_program(struct outside *outside, struct process *process,
                              const struct task_stat *stat, int64_t now)
{
    if (!stat->start_stack || process->ended_at)
        return !process->ended_at;
    bool is_same = !process->start_stack || (stat->start_stack == process->start_stack &&
                                             stat->start_code == process->start_code);
    if (is_followed(outside, process)) /* the record of an exec is on its way */
        return is_same;
    if (!is_same) {
        process = processes_exec(&outside->processes, process, stat->name, now);
        processes_list_threads(&outside->processes, process);
        outside->discovery.news_at = now;
    }
    process->start_stack = stat->start_stack;
    process->start_code = stat->start_code;
    return is_same;
}

/* Its first thread may end before the others, and then shows nothing of the process. */
static bool read_living_thread(struct outside *outside, struct process *process,
                               struct task_stat *stat, int64_t now)
{
    while (!process->ended_at) {
        pid_t tid = process_living_tid(process);
        struct thread *thread = processes_find_thread(&outside->processes, tid);
        if (proc_stat(process->pid, tid, stat) && stat->state != 'Z' && stat->state != 'X')
            return true;
        processes_list_threads(&outside->processes, process);
        if (thread && thread->process == process && !thread->has_ended)
            processes_end_thread(&outside->processes, thread, now);
        else
            processes_end(&outside->processes, process, now);
    }
    return false;
}

static void check(struct outside *outside, struct process *process, int64_t now)
{
    struct task_stat stat;
    if (!is_followed(outside, process) && (!read_living_thread(outside, process, &stat, now) ||
                                           !coverage_is_same_program(outside, process, &stat, now)))
        return;
    /* In the middle of an exec, nothing tells which of the two programs we would be judging. */
    if (!is_followed(outside, process) && !stat.start_stack)
        return;
    if (!outside->is_recording || process->sampled_by == SAMPLED_FROM_OUTSIDE)
        return;
    if (process->sampled_by == SAMPLED_BY_UNDECIDED && !libprof_module(&process->modules))
        stack_refresh_modules(outside->space, process, 0);
    decide(outside, process);
    if (process->sampled_by == SAMPLED_FROM_OUTSIDE && !process->has_events &&
        outside->settings.scope == OUTSIDE_WHERE_NEEDED)
        attach(outside, process);
}

int64_t coverage_check(struct outside *outside, int64_t now)
{
    int64_t next = NEVER;
    int64_t longest =
        MAX(CHECK_INTERVAL_MOST, (int64_t)outside->processes.living * CHECK_COST * COST_SHARE);
    for (size_t i = 0; i < outside->processes.all.count; i++) {
        struct process *process = outside->processes.all.items[i];
        if (process->ended_at ||
            (is_followed(outside, process) && process->sampled_by == SAMPLED_FROM_OUTSIDE))
            continue;
        if (process->check_at <= now) {
            process->check_at =
                time_after(now, clamp((now - process->seen_at) / 4, CHECK_INTERVAL_LEAST, longest));
            check(outside, process, now);
        }
        next = MIN(next, process->check_at);
    }
    return next;
}
