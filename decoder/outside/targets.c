/* Takes on what is to be recorded, as far as the kernel's settings allow. */
#include "decoder/outside/refusal.h"
#include "decoder/outside/running.h"
#include "decoder/outside/waiting.h"
#include "decoder/text/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Only once the command has been forked, which must keep the limit that it was given. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (!getrlimit(RLIMIT_NOFILE, &limit)) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

bool outside_can_read_waits(pid_t pid)
{
    return !waiting_try(pid, pid);
}

void outside_note_waits_inside(struct outside *outside, pid_t pid)
{
    outside->follows_command = true;
    char *why = refusal_of_reading(outside, pid);
    sampler_note(outside, NOTE_NOT_READ,
                 "waits were sampled by signals, which wake a thread, and not from outside: %s",
                 why);
    free(why);
}

/* With --wall, a process's waits are worth having even if its running threads cannot be had. */
static bool bear_refusal(struct outside *outside, const struct process *process, const char *what,
                         int error)
{
    char *why = refusal_of_perf(outside, error, process->pid);
    bool goes_on =
        outside->settings.waits && !waiting_try(process->pid, process_living_tid(process));
    if (goes_on)
        sampler_note(outside, NOTE_NOT_ATTACHED,
                     "only the waits of %s are recorded, and not its time on the CPU: %s", what,
                     why);
    else
        text_warn("cannot sample %s: %s", what, why);
    free(why);
    return goes_on;
}

bool outside_add_process(struct outside *outside, pid_t pid)
{
    if (processes_find(&outside->processes, pid))
        return true;
    raise_descriptor_limit();
    struct task_status status;
    if (proc_status(pid, &status) && status.pid != pid) {
        text_warn("%d is a thread of process %d; write -p %d", pid, status.pid, status.pid);
        return false;
    }
    struct process *process = processes_add_running(&outside->processes, pid, monotonic_now());
    if (!process) {
        text_warn("there is no process %d", pid);
        return false;
    }
    char what[TASK_NAME_SIZE + 32];
    snprintf(what, sizeof what, "%s (pid %d)", process->name, pid);
    int error = process->ended_at ? ESRCH : running_attach(outside, process, PERF_START_LATER);
    if (error == ESRCH)
        text_warn("%s has already ended", what);
    return !error || (error != ESRCH && bear_refusal(outside, process, what, error));
}

/* The children that a server already has may be where its work is done, as in PostgreSQL. */
void outside_note_older_children(struct outside *outside)
{
    for (size_t i = 0; i < outside->processes.all.count; i++) {
        const struct process *process = outside->processes.all.items[i];
        char text[4096], *next = text;
        unsigned count = 0;
        int file = proc_open(process->pid, process->pid, "children");
        if (file < 0)
            continue;
        proc_reread(file, text, sizeof text);
        close(file);
        for (pid_t child; (child = (pid_t)strtol(next, &next, 10));)
            count += child != getpid() && !processes_find(&outside->processes, child);
        if (count)
            sampler_note(outside, NOTE_OLDER_CHILDREN,
                         "%s (pid %d) already had %s, not recorded; for those too, write -p "
                         "%d,$(pgrep -d, -P %d)",
                         process->name, process->pid, count > 1 ? "children" : "a child",
                         process->pid, process->pid);
    }
}

bool outside_add_machine(struct outside *outside)
{
    raise_descriptor_limit();
    outside->follows_machine = true;
    int error = outside->settings.perf_is_filtered ? EPERM : perf_events_open(&outside->events);
    error = error ?: perf_events_attach(&outside->events, EVERY_THREAD, PERF_START_LATER);
    if (error) {
        char *why = refusal_of_perf(outside, error, EVERY_THREAD);
        text_warn("cannot sample every process: %s", why);
        free(why);
    }
    return !error;
}

bool outside_add_command(struct outside *outside, pid_t pid, bool lacks_libprof)
{
    raise_descriptor_limit();
    outside->follows_command = true;
    struct process *process = processes_add_running(&outside->processes, pid, monotonic_now());
    bool is_asked = outside->settings.scope == OUTSIDE_ALL_GIVEN;
    if (!process && is_asked)
        text_warn("cannot sample the command from outside: /proc does not show it");
    if (!process)
        return !is_asked;
    int error = 0;
    if (is_asked || lacks_libprof)
        error = running_attach(outside, process,
                               outside->settings.delay ? PERF_START_LATER : PERF_START_AT_EXEC);
    process->cpu_origin = 0;
    outside->command_born_at = monotonic_now();
    for (size_t i = 0; i < process->threads.count; i++)
        process->threads.items[i]->born_at = outside->command_born_at;
    return !error || !is_asked || bear_refusal(outside, process, "the command", error);
}
