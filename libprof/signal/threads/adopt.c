#include "libprof/signal/threads/adopt.h"

#include "libprof/signal/os/machine.h"
#include "libprof/signal/os/tasks.h"
#include "libprof/signal/run/state.h"
#include "libprof/signal/threads/thread_clocks.h"

static _Atomic bool scan_lock;
static _Atomic int64_t due_at;

static bool is_alive(pid_t tid)
{
    return KERNEL(tgkill, run_pid(), tid, 0) != -ESRCH;
}

/*
 * A thread without libc's robust list came from a bare clone, and may share another's errno and
 * thread pointer. One that blocks our signal could read it from a signalfd.
 */
static bool is_safe_to_signal(pid_t tid)
{
    void *robust_list = NULL;
    size_t size;
    if (!KERNEL(get_robust_list, tid, &robust_list, &size) && !robust_list)
        return false;
    return !(task_status_read(tid, "\nSigBlk:\t", 16) & signal_bit(sampling_signal));
}

static void dismiss(struct thread *thread)
{
    thread_stop_clocks(thread);
    thread_release(thread);
}

static void review(struct thread *thread)
{
    if (!is_alive(thread->tid)) {
        dismiss(thread);
    } else if (!thread->cpu.timer.exists && !thread->cpu.timer.refused) {
        /* Every thread blocks all signals for a moment as it starts and ends: count it later. */
        if (is_safe_to_signal(thread->tid))
            thread_start_clocks(thread, false);
        else if (++thread->missed_scans == 2 && thread->tid != run_pid())
            run_count(COUNTER_THREADS_WITHOUT_CLOCK, 1);
    }
}

static void adopt(pid_t tid)
{
    FOR_EACH_SLOT (known) {
        if (known->tid == tid)
            return;
    }
    struct thread *thread = is_alive(tid) ? thread_claim() : NULL;
    if (!thread)
        return;
    if (!try_lock(&thread->locked)) {
        thread_unclaim(thread);
        return;
    }
    thread->tid = tid;
    thread->adopted = true;
    review(thread);
    unlock(&thread->locked);
}

void adopt_now(void)
{
    if (!try_lock(&scan_lock))
        return;
    size_t known = 0;
    FOR_EACH_SLOT (thread) {
        if (thread->adopted && try_lock(&thread->locked)) {
            if (thread->adopted)
                review(thread);
            unlock(&thread->locked);
        }
        known += thread->tid != 0;
    }
    if (!process_is_single_threaded() && known < THREAD_COUNT_MAX && tasks_count() != known)
        tasks_visit(adopt);
    /*
     * A scan costs a microsecond or so for each thread, so a pause of a millisecond for each keeps
     * it to 0.1% of a core.
     */
    int64_t pause = wrappers_are_reached ? 250 * MILLISECOND : 50 * MILLISECOND;
    due_at = clock_read(CLOCK_MONOTONIC_COARSE) + pause + (int64_t)known * MILLISECOND;
    unlock(&scan_lock);
}

void adopt_if_due(void)
{
    if (clock_read(CLOCK_MONOTONIC_COARSE) >= due_at)
        adopt_now();
}

struct thread *adopt_resolve(const siginfo_t *info, ucontext_t *context)
{
    uint32_t index = signal_thread_index(info);
    if (current_thread && current_thread->index == index)
        return current_thread;
    struct thread *meant = thread_from(index);
    if (!meant || !try_lock(&meant->locked))
        return NULL;
    bool is_ours = is_sampling() && meant->adopted && meant->tid == KERNEL(gettid);
    bool first_sight = is_ours && !current_thread;
    if (first_sight) {
        thread_make_current(meant);
        /* The return from the handler installs whatever stack is named here. */
        if (context->uc_stack.ss_flags & SS_DISABLE) {
            meant->view.stack = context->uc_stack;
            context->uc_stack = thread_signal_stack(meant);
        }
    } else if (is_ours) {
        /* It was adopted just as it registered itself. */
        dismiss(meant);
    }
    unlock(&meant->locked);
    return first_sight ? meant : NULL;
}

void adopt_after_fork(void)
{
    unlock(&scan_lock);
}
