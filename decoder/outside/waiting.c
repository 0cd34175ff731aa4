#include "decoder/outside/waiting.h"

#include "decoder/outside/coverage.h"
#include "decoder/outside/refusal.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/*
 * A thread is looked at every period, and less often once it has done the same for a while: after
 * a sixteenth of that time. In a crowd of sleepers the looks thin out sooner and further.
 */
#define AGE_IN_INTERVALS   16
#define INTERVAL_LEAST     NS_PER_MS
#define INTERVAL_USUAL     (5 * NS_PER_MS)
#define INTERVAL_A_SLEEPER (400 * NS_PER_US)
#define INTERVAL_MOST      NS_PER_SECOND
#define CROWD              32
#define LOOKS_A_SAMPLE     4
/* Looking takes at most a tenth of a CPU, after a burst such as the first reading of large files.
 */
#define COST_SHARE  10
#define REST_CREDIT (5 * NS_PER_SECOND)

/* So much waiting for a CPU is held back until the thread shows a stack to charge it to. */
#define STACK_PATIENCE NS_PER_SECOND

#define RUNNABLE_NAME   "[waiting for a CPU]"
#define UNREADABLE_NAME "[waiting, stack not readable]"
#define NAMES_MODULE    "[wait]"

enum sighting {
    SEEN_RUNNING,
    SEEN_ASLEEP,
    SEEN_ASLEEP_UNREADABLE,
    SEEN_GONE,
};

static bool read_schedule(int file, struct schedule *schedule)
{
    char text[96], *rest;
    if (!proc_reread(file, text, sizeof text))
        return false;
    schedule->ran = strtoll(text, &rest, 10);
    schedule->queued = strtoll(rest, &rest, 10);
    schedule->turns = strtoll(rest, NULL, 10);
    return true;
}

/* "running"; or the call's number, its arguments unless that is -1, the stack pointer and the pc.
 */
static enum sighting parse_call(char *text, struct registers *registers)
{
    static const uint8_t arguments[] = {SYSTEM_CALL_REGISTER_NUMBERS};
    if (*text == 'r')
        return SEEN_RUNNING;
    *registers = (struct registers){.known = REGISTERS_OF_FRAME};
    bool is_in_call = strtol(text, &text, 10) >= 0;
    for (size_t i = 0; is_in_call && i < COUNT_OF(arguments); i++) {
        registers->value[arguments[i]] = strtoull(text, &text, 16);
        registers->known |= REGISTER_BIT(arguments[i]);
    }
    registers->value[REGISTER_SP] = strtoull(text, &text, 16);
    registers->value[REGISTER_PC] = strtoull(text, &text, 16);
    /* No pc is shown for a kernel thread, or for one that is ending. */
    return registers->value[REGISTER_PC] ? SEEN_ASLEEP : SEEN_GONE;
}

int waiting_try(pid_t pid, pid_t tid)
{
    const char *names[] = {"schedstat", "syscall"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char text[256];
        int file = proc_open(pid, tid, names[i]);
        int error = file >= 0 && proc_reread(file, text, sizeof text) ? 0 : errno;
        if (file >= 0)
            close(file);
        if (error)
            return error;
    }
    char byte;
    return proc_read_memory(tid, 0, &byte, 1) || errno == EFAULT ? 0 : errno;
}

static enum sighting sight(struct outside *outside, struct thread *thread,
                           struct registers *registers)
{
    char text[256];
    if (proc_reread(thread->waits.call_file, text, sizeof text))
        return parse_call(text, registers);
    struct task_stat stat;
    if (!proc_stat(thread->process->pid, thread->tid, &stat) || stat.state == 'Z' ||
        stat.state == 'X')
        return SEEN_GONE;
    if (stat.state == 'R')
        return SEEN_RUNNING;
    if (!outside->notes[NOTE_NOT_READ]) {
        char *why = refusal_of_reading(outside, thread->process->pid);
        sampler_note(outside, NOTE_NOT_READ, "cannot see where %s (pid %d) waits: %s",
                     thread->tid == thread->process->pid ? stat.name : thread->process->name,
                     thread->process->pid, why);
        free(why);
    }
    return SEEN_ASLEEP_UNREADABLE;
}

static void write_time(struct outside *outside, struct thread *thread,
                       const struct kept_stack *stack, uint32_t flags, int64_t amount, int64_t now)
{
    if (amount <= 0)
        return;
    struct outside_sample sample = {.time = now,
                                    .value = amount,
                                    .flags = SAMPLE_OFF_CPU | flags | stack->end,
                                    .tid = thread->tid,
                                    .thread_name = thread->name,
                                    .labels = bytes_of(stack->labels.items, stack->labels.count),
                                    .depth = stack->frames.count,
                                    .frames = stack->frames.items};
    sampler_write(outside, thread->process, &sample);
}

static void write_sleep(struct outside *outside, struct thread *thread, int64_t amount, int64_t now)
{
    write_time(outside, thread, &thread->waits.stack, 0, amount, now);
    thread->waits.sleep_mark += MAX(amount, 0);
    thread->waits.pending = 0;
}

static void keep_name_only(struct outside *outside, struct kept_stack *stack, const char *name,
                           enum walk_end end)
{
    uint64_t frame = uplink_name_frame(&outside->uplink, name, NAMES_MODULE);
    kept_stack_set(stack, &frame, 1, end);
}

static uintptr_t slot_of(struct outside *outside, struct thread *thread)
{
    struct process *process = thread->process;
    if (thread->libprof_slot ||
        libprof_look(&process->libprof, &process->modules, &outside->processes.files,
                     thread->tid) != LIBPROF_SAMPLING)
        return thread->libprof_slot;
    if (thread_inner_tid(thread))
        thread->libprof_slot = libprof_find_slot(&process->libprof, thread->tid, thread->inner_tid);
    return thread->libprof_slot;
}

/* False if the thread has gone, or its process has become another. */
static bool read_identity(struct outside *outside, struct thread *thread,
                          struct thread_identity *identity, int64_t now)
{
    struct task_stat stat;
    if (!proc_stat(thread->process->pid, thread->tid, &stat) ||
        !coverage_is_same_program(outside, thread->process, &stat, now))
        return false;
    memcpy(identity->name, stat.name, sizeof identity->name);
    identity->labels_size = 0;
    stack_refresh_modules(outside->space, thread->process, NEVER);
    if (slot_of(outside, thread))
        libprof_read_identity(&thread->process->libprof, thread->tid, thread->libprof_slot,
                              identity);
    return true;
}

static void keep(struct thread *thread, struct kept_stack *kept, const struct stack_trace *trace,
                 const struct thread_identity *identity)
{
    kept_stack_set(kept, trace->frames, trace->depth, trace->end);
    if (identity->labels_size)
        memcpy(ARRAY_EXTEND(&kept->labels, identity->labels_size), identity->labels,
               identity->labels_size);
    memcpy(thread->name, identity->name, sizeof thread->name);
}

/* The kernel shows no stack for a thread that queues: it is where it woke, or where it last ran. */
static void write_queueing(struct outside *outside, struct thread *thread, int64_t now,
                           bool is_last)
{
    static struct thread_identity identity;
    struct waits *waits = &thread->waits;
    struct kept_stack *stack = waits->is_asleep ? &waits->stack : &thread->last_running;
    if (!waits->is_asleep && thread->process->sampled_by != SAMPLED_FROM_OUTSIDE &&
        !thread->has_ended && read_identity(outside, thread, &identity, now) &&
        thread->libprof_slot && stack_from_libprof(outside->space, thread, &outside->trace))
        keep(thread, stack, &outside->trace, &identity);
    if (!stack->frames.count)
        stack = &waits->stack;
    int64_t amount = waits->last.queued - waits->queued_written;
    if (!stack->frames.count && !is_last && amount < STACK_PATIENCE)
        return;
    struct kept_stack unknown = {0};
    if (!stack->frames.count) {
        stack = &unknown;
        keep_name_only(outside, stack, RUNNABLE_NAME, WALK_UNREADABLE);
    }
    write_time(outside, thread, stack, SAMPLE_RUNNABLE, amount, now);
    free(unknown.frames.items);
    waits->queued_written = waits->last.queued;
}

static int64_t sleep_owed(const struct waits *waits, int64_t now)
{
    return now - waits->last.ran - waits->last.queued - waits->sleep_mark;
}

static void set_asleep(struct outside *outside, struct waits *waits, bool is_asleep, int64_t now)
{
    outside->sleeping_threads += (size_t)is_asleep - waits->is_asleep;
    waits->is_asleep = is_asleep;
    waits->since = now;
}

/* It woke at some time since the last look: the wait gets half of the sleep that is in doubt. */
static void end_sleep(struct outside *outside, struct thread *thread, int64_t now)
{
    struct waits *waits = &thread->waits;
    int64_t in_doubt = MIN(sleep_owed(waits, now) - waits->pending, now - waits->looked_at);
    write_sleep(outside, thread, waits->pending + (in_doubt < 0 ? in_doubt : in_doubt / 2),
                waits->looked_at + MAX(in_doubt, 0) / 2);
    set_asleep(outside, waits, false, now);
}

/* The stack is kept only if the thread has not had a turn on a CPU since before it was read. */
static void begin_sleep(struct outside *outside, struct thread *thread, enum sighting seen,
                        const struct registers *registers, int64_t now)
{
    static struct thread_identity identity;
    struct waits *waits = &thread->waits;
    struct stack_trace *trace = &outside->trace;
    struct schedule after;
    if (!read_identity(outside, thread, &identity, now))
        return;
    trace->depth = 0;
    if (seen == SEEN_ASLEEP)
        stack_of_wait(outside->space, thread, registers, trace);
    if (!read_schedule(waits->schedule_file, &after) || after.turns != waits->last.turns)
        return;
    keep(thread, &waits->stack, trace, &identity);
    if (!trace->depth)
        keep_name_only(outside, &waits->stack, UNREADABLE_NAME, WALK_UNREADABLE);
    waits->last = after;
    waits->pending = MAX(sleep_owed(waits, now), 0);
    set_asleep(outside, waits, true, now);
}

static void stop_watching(struct outside *outside, struct thread *thread, int64_t now)
{
    struct waits *waits = &thread->waits;
    if (waits->last.queued - waits->queued_written >= outside->period / 2)
        write_queueing(outside, thread, now, true);
    if (waits->is_asleep)
        end_sleep(outside, thread, now);
    close(waits->schedule_file);
    if (waits->call_file >= 0)
        close(waits->call_file);
    waits->is_watched = false;
    waits->due_at = NEVER;
}

static bool start_watching(struct outside *outside, struct thread *thread, int64_t now)
{
    struct waits *waits = &thread->waits;
    waits->schedule_file = proc_open(thread->process->pid, thread->tid, "schedstat");
    waits->call_file =
        waits->schedule_file < 0 ? -1 : proc_open(thread->process->pid, thread->tid, "syscall");
    if (waits->call_file < 0 && (errno == EMFILE || errno == ENFILE))
        sampler_note(outside, NOTE_NO_DESCRIPTORS,
                     "the waits of some threads are missing: each thread takes two descriptors, "
                     "and they ran out; raise 'ulimit -Hn'");
    if (waits->schedule_file < 0)
        return false;
    waits->is_watched = true;
    waits->since = now;
    if (waits->looked_at) {
        waits->sleep_mark = waits->looked_at - waits->last.ran - waits->last.queued;
        waits->queued_written = waits->last.queued;
        return true;
    }
    waits->looked_at = now;
    /* The counts of a new thread began at 0, but an exec leaves them running. */
    bool is_new = thread->born_at >= outside->from &&
                  read_schedule(waits->schedule_file, &waits->last) &&
                  waits->last.ran + waits->last.queued <= now - thread->born_at;
    if (is_new) {
        waits->sleep_mark = thread->born_at;
    } else if (read_schedule(waits->schedule_file, &waits->last)) {
        waits->sleep_mark =
            MAX(thread->born_at, MIN(now, MAX(thread->process->seen_at, outside->from))) -
            waits->last.ran - waits->last.queued;
        waits->queued_written = waits->last.queued;
    }
    return true;
}

static int64_t interval_of(const struct outside *outside, const struct waits *waits, int64_t now)
{
    int64_t crowd = waits->is_asleep ? (int64_t)outside->sleeping_threads : 0;
    int64_t least = MAX(outside->period, INTERVAL_LEAST);
    int64_t most = MAX(least, clamp(crowd * INTERVAL_A_SLEEPER, INTERVAL_USUAL, INTERVAL_MOST));
    return clamp((now - waits->since) / AGE_IN_INTERVALS * (1 + crowd / CROWD), least, most);
}

/* Sleep is written only after a look has shown that the thread is not queueing for a CPU. */
static bool sleeps_on(struct outside *outside, struct thread *thread, int64_t now)
{
    struct waits *waits = &thread->waits;
    int64_t pending = waits->pending + now - waits->looked_at;
    int64_t enough = MAX((now - waits->since) / 8, LOOKS_A_SAMPLE * (now - waits->looked_at));
    if (pending >= MIN(enough, INTERVAL_MOST)) {
        enum sighting seen = sight(outside, thread, &(struct registers){0});
        if (seen == SEEN_RUNNING || seen == SEEN_GONE)
            return false;
        write_sleep(outside, thread, pending, now);
        pending = 0;
    }
    waits->pending = pending;
    return true;
}

/* False if the thread is to be watched no longer. */
static bool look(struct outside *outside, struct thread *thread, int64_t now)
{
    struct waits *waits = &thread->waits;
    struct schedule before = waits->last;
    if (thread->has_ended || !read_schedule(waits->schedule_file, &waits->last))
        return false;
    if (waits->is_asleep && waits->last.turns == before.turns && sleeps_on(outside, thread, now))
        return true;
    if (waits->last.queued - waits->queued_written >= outside->period)
        write_queueing(outside, thread, now, false);
    if (waits->is_asleep)
        end_sleep(outside, thread, now);
    struct registers registers;
    enum sighting seen = sight(outside, thread, &registers);
    if (seen == SEEN_ASLEEP || seen == SEEN_ASLEEP_UNREADABLE)
        begin_sleep(outside, thread, seen, &registers, now);
    return seen != SEEN_GONE;
}

static void tend(struct outside *outside, struct thread *thread)
{
    struct waits *waits = &thread->waits;
    int64_t now = MIN(monotonic_now(), outside->until);
    if ((waits->is_watched || (!thread->has_ended && start_watching(outside, thread, now))) &&
        look(outside, thread, now)) {
        waits->looked_at = now;
        waits->due_at = time_after(now, interval_of(outside, waits, now));
        return;
    }
    if (waits->is_watched)
        stop_watching(outside, thread, now);
    waits->due_at = NEVER;
    /* Its process may have newer threads, so it is left to coverage.c to find that it has ended. */
    if (!is_followed(outside, thread->process) && thread->process->living_threads > 1)
        processes_end_thread(&outside->processes, thread, now);
}

int64_t waiting_look(struct outside *outside, int64_t now)
{
    int64_t next = NEVER, began = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    for (size_t p = 0; p < outside->processes.all.count; p++) {
        const struct process *process = outside->processes.all.items[p];
        for (size_t i = 0; i < process->threads.count; i++) {
            struct thread *thread = process->threads.items[i];
            if (thread->waits.due_at <= now || (thread->has_ended && thread->waits.is_watched))
                tend(outside, thread);
            next = MIN(next, thread->waits.due_at);
        }
    }
    int64_t cost = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began;
    outside->rest_until = MAX(outside->rest_until, now - REST_CREDIT) + COST_SHARE * cost;
    return next;
}

void waiting_finish(struct outside *outside, int64_t now)
{
    for (size_t p = 0; p < outside->processes.all.count; p++) {
        const struct process *process = outside->processes.all.items[p];
        for (size_t i = 0; i < process->threads.count; i++) {
            struct thread *thread = process->threads.items[i];
            if (thread->waits.is_watched)
                tend(outside, thread);
            if (thread->waits.is_watched)
                stop_watching(outside, thread, MAX(now, thread->waits.looked_at));
        }
    }
}
