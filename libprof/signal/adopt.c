#include "libprof/signal/adopt.h"

#include "libprof/signal/task_status.h"
#include "libprof/signal/thread.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>

#define TASK_FOLDER "/proc/self/task"

static _Atomic bool scan_lock;
static _Atomic int64_t due_at;

static bool alive(pid_t tid)
{
    return KERNEL(tgkill, sampler.pid, tid, 0) != -ESRCH;
}

/*
 * A thread without libc's robust list came from a bare clone, and may share another's errno and
 * thread-local pointer. One that blocks our signal could read it from a signalfd.
 */
static bool safe_to_signal(struct thread *thread)
{
    void *robust_list = NULL;
    size_t size;
    uint64_t blocked = 0;
    if (!KERNEL(get_robust_list, thread->tid, &robust_list, &size) && !robust_list)
        return false;
    task_status_read(thread, "\nSigBlk:\t", 16, &blocked);
    return !(blocked & signal_bit(sampler.settings.signal));
}

static void dismiss(struct thread *thread)
{
    thread_stop_clocks(thread);
    thread_release(thread);
}

static void review(struct thread *thread)
{
    if (!alive(thread->tid)) {
        dismiss(thread);
    } else if (!thread->cpu.timer.exists && !thread->cpu.refused) {
        /* Every thread blocks all signals for a moment as it starts and ends: count it later. */
        if (safe_to_signal(thread))
            thread_start_clocks(thread, false);
        else if (++thread->missed_scans == 2 && thread->tid != sampler.pid)
            run_count(COUNTER_THREADS_WITHOUT_CLOCK, 1);
    }
}

static void adopt(pid_t tid)
{
    FOR_EACH_SLOT (known) {
        if (known->tid == tid)
            return;
    }
    struct thread *thread = alive(tid) ? thread_claim() : NULL;
    if (!thread)
        return;
    if (!try_lock(&thread->locked)) {
        thread_unclaim(thread);
        return;
    }
    thread->tid = tid;
    thread->adopted = true;
    thread->wish = (struct mask_wish){0};
    review(thread);
    unlock(&thread->locked);
}

static void adopt_unknown(struct thread *self)
{
    long folder = KERNEL(openat, AT_FDCWD, TASK_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    const char *entries = (const char *)self->batch.scratch;
    long size;
    while ((size = KERNEL(getdents64, folder, entries, SAMPLE_BYTES_MAX)) > 0) {
        uint16_t length;
        for (const char *entry = entries; entry < entries + size; entry += length) {
            memcpy(&length, entry + offsetof(struct dirent64, d_reclen), sizeof length);
            pid_t tid = number_at(entry + offsetof(struct dirent64, d_name), 10);
            if (tid)
                adopt(tid);
        }
    }
    KERNEL(close, folder);
}

void adopt_now(struct thread *self)
{
    if (!try_lock(&scan_lock))
        return;
    nlink_t known = 0;
    FOR_EACH_SLOT (thread) {
        if (thread->adopted && try_lock(&thread->locked)) {
            if (thread->adopted)
                review(thread);
            unlock(&thread->locked);
        }
        known += thread->tid != 0;
    }
    /* The folder has two links, and one more for each thread. */
    struct stat status = {0};
    if (!__libc_single_threaded && !KERNEL(newfstatat, AT_FDCWD, TASK_FOLDER, &status, 0) &&
        status.st_nlink != 2 + known && known < THREAD_COUNT_MAX)
        adopt_unknown(self);
    /* A scan costs a microsecond or so for each thread, which this keeps to a thousandth. */
    int64_t pause = sampler.interposing ? 250 * MILLISECOND : 50 * MILLISECOND;
    due_at = clock_read(CLOCK_MONOTONIC_COARSE) + pause + (int64_t)known * MILLISECOND;
    unlock(&scan_lock);
}

void adopt_if_due(struct thread *self)
{
    if (clock_read(CLOCK_MONOTONIC_COARSE) >= due_at)
        adopt_now(self);
}

struct thread *adopt_resolve(const siginfo_t *info, ucontext_t *context)
{
    uint32_t index = signal_thread_index(info);
    if (current_thread && current_thread->index == index)
        return current_thread;
    struct thread *meant = thread_from(index);
    if (!meant || !try_lock(&meant->locked))
        return NULL;
    bool ours = meant->adopted && meant->tid == KERNEL(gettid);
    bool first_sight = ours && !current_thread;
    if (first_sight) {
        current_thread = meant;
        /* The slot may be that of a thread that had this id before, and ended unseen. */
        identity_reset(&meant->identity);
        unwinder_reset(&meant->unwinder);
        /* The return from the handler installs whatever stack is named here. */
        if (context->uc_stack.ss_flags & SS_DISABLE) {
            meant->program_stack = context->uc_stack;
            context->uc_stack = thread_signal_stack(meant);
        }
    } else if (ours) {
        /* It was adopted just as it registered itself. */
        dismiss(meant);
    }
    unlock(&meant->locked);
    return first_sight ? meant : NULL;
}

void adopt_unlock(void)
{
    unlock(&scan_lock);
}
