#include "decoder/outside/discovery.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define INTERVAL_LEAST  (4 * NS_PER_MS)
#define INTERVAL_MOST   (40 * NS_PER_MS)
#define INTERVAL_WAITS  (20 * NS_PER_MS)
#define NEW_PIDS_MAX    4096 /* with more, listing /proc is quicker than trying each */
#define UNSEEN_PATIENCE (200 * NS_PER_MS)
#define ANCESTORS_MAX   256

/* The last pid that the kernel gave out, which is the file's last number; 0 on failure. */
static pid_t read_last_pid(const struct discovery *discovery)
{
    char text[128];
    if (!proc_reread(discovery->file, text, sizeof text))
        return 0;
    return (pid_t)strtol(strrchr(text, ' ') ?: text, NULL, 10);
}

void discovery_begin(struct discovery *discovery)
{
    *discovery = (struct discovery){.looked_at = monotonic_now(), .news_at = monotonic_now()};
    discovery->file = open("/proc/sys/kernel/ns_last_pid", O_RDONLY | O_CLOEXEC);
    if (discovery->file < 0)
        discovery->file = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    discovery->last_pid = read_last_pid(discovery);
}

static bool is_our_ancestor(struct discovery *discovery, pid_t pid)
{
    if (!discovery->ancestors.count) {
        struct task_status status = {.parent = getpid()};
        do
            ARRAY_PUSH(&discovery->ancestors, status.parent);
        while (discovery->ancestors.count < ANCESTORS_MAX && proc_status(status.parent, &status));
        ARRAY_PUSH(&discovery->ancestors, 1);
    }
    for (size_t i = 0; i < discovery->ancestors.count; i++) {
        if (discovery->ancestors.items[i] == pid)
            return true;
    }
    return false;
}

static void add_child(struct outside *outside, pid_t pid, const struct process *parent,
                      int64_t born_at)
{
    struct process *process = processes_add_running(&outside->processes, pid, born_at);
    if (!process)
        return;
    process->has_events = parent && parent->has_events;
    for (size_t i = 0; i < process->threads.count; i++)
        process->threads.items[i]->born_at = born_at;
}

/* False if /proc has no such task. */
static bool consider(struct outside *outside, pid_t tid, int64_t born_at)
{
    struct processes *processes = &outside->processes;
    const struct thread *known = processes_find_thread(processes, tid);
    struct task_status status;
    struct task_stat stat;
    if (known && (!known->has_ended || is_followed(outside, known->process)))
        return true;
    if (!proc_status(tid, &status))
        return false;
    bool is_thread = status.pid != tid;
    struct process *owner = processes_find(processes, is_thread ? status.pid : status.parent);
    if (owner && (owner->ended_at || is_followed(outside, owner)))
        return true;
    if (is_thread && owner && outside->settings.waits && proc_stat(status.pid, tid, &stat))
        processes_add_thread(processes, owner, tid, stat.name)->born_at = born_at;
    else if (!is_thread && (owner || (outside->settings.scope == OUTSIDE_WHERE_NEEDED &&
                                      is_our_ancestor(&outside->discovery, status.parent) &&
                                      proc_has_variable(tid, outside->socket_variable))))
        add_child(outside, tid, owner, born_at);
    else
        return true;
    outside->discovery.news_at = born_at;
    return true;
}

/* For when the numbers have wrapped around, or the kernel does not tell the last. */
static void consider_all(struct outside *outside, int64_t since)
{
    pid_list pids = proc_processes();
    for (size_t i = 0; i < pids.count; i++) {
        struct process *known = processes_find(&outside->processes, pids.items[i]);
        struct task_stat stat;
        if (known && outside->settings.waits && !is_followed(outside, known))
            processes_list_threads(&outside->processes, known);
        else if (!known && proc_stat(pids.items[i], pids.items[i], &stat) &&
                 stat.born_at + NS_PER_SECOND / 100 >= since)
            consider(outside, pids.items[i], MAX(stat.born_at, since));
    }
    free(pids.items);
}

/* A number is given out a moment before its task appears. Most that are missing have ended. */
static void retry_unseen(struct outside *outside, int64_t now)
{
    struct discovery *discovery = &outside->discovery;
    size_t kept = 0;
    for (size_t i = 0; i < discovery->unseen.count; i++) {
        struct unseen_pid unseen = discovery->unseen.items[i];
        if (unseen.retry_at <= now) {
            if (consider(outside, unseen.pid, unseen.given_at) ||
                now - unseen.given_at >= UNSEEN_PATIENCE)
                continue;
            unseen.retry_at = unseen.given_at + UNSEEN_PATIENCE;
        }
        discovery->unseen.items[kept++] = unseen;
    }
    discovery->unseen.count = kept;
}

int64_t discovery_look(struct outside *outside, int64_t now)
{
    struct discovery *discovery = &outside->discovery;
    int64_t born_at = (discovery->looked_at + now) / 2;
    pid_t last = read_last_pid(discovery);
    if (!last && now - discovery->looked_at < INTERVAL_MOST)
        return discovery->looked_at + INTERVAL_MOST;
    retry_unseen(outside, now);
    if (!last || last < discovery->last_pid || last - discovery->last_pid > NEW_PIDS_MAX) {
        consider_all(outside, discovery->looked_at);
    } else {
        for (pid_t pid = discovery->last_pid + 1; pid <= last; pid++) {
            if (!consider(outside, pid, born_at))
                ARRAY_PUSH(&discovery->unseen, ((struct unseen_pid){pid, born_at, now}));
        }
    }
    discovery->last_pid = last;
    discovery->looked_at = now;
    return time_after(now, clamp((now - discovery->news_at) / 4, INTERVAL_LEAST,
                                 outside->settings.waits ? INTERVAL_WAITS : INTERVAL_MOST));
}

void discovery_free(struct discovery *discovery)
{
    if (discovery->file >= 0)
        close(discovery->file);
    free(discovery->unseen.items);
    free(discovery->ancestors.items);
}
