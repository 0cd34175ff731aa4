#include "libprof/signal/handler.h"

#include "libprof/signal/heap/levels.h"
#include "libprof/signal/modules/jit_table.h"
#include "libprof/signal/os/machine.h"
#include "libprof/signal/program/deliver.h"
#include "libprof/signal/run/state.h"
#include "libprof/signal/threads/adopt.h"
#include "libprof/signal/threads/flush.h"
#include "libprof/signal/threads/follow_rate.h"
#include "libprof/signal/threads/sample.h"
#include "libprof/signal/threads/thread_clocks.h"
#include "libprof/signal/threads/waiting.h"

static void sample_cpu_time(struct thread *thread, const siginfo_t *info, const ucontext_t *context)
{
    struct cpu_charge charge = cpu_clock_signal(&thread->cpu, info, context);
    int64_t weight = thread->pacing.held += charge.nanoseconds;
    if (!charge.nanoseconds || weight < sample_least_spacing(thread))
        return;
    thread->pacing.held = 0;
    if (settings.wall)
        waiting_start(thread);
    waiting_note_sample(thread, context, sample_walk_signal(thread, context));
    uint32_t flags = (thread->cpu.perf_page ? SAMPLE_PERF_CLOCK : 0) | //
                     (charge.in_kernel ? SAMPLE_IN_KERNEL : 0);
    if (charge.in_kernel && !context_is_at_system_call(context))
        flags |= SAMPLE_PAGE_FAULT;
    sample_store(thread, &thread->walked, METRIC_TIME, flags, weight);
}

__attribute__((noinline)) static void take_sample(const siginfo_t *info, ucontext_t *context)
{
    enum signal_source source = signal_source(info);
    struct thread *thread = source == SOURCE_PERF ? current_thread : adopt_resolve(info, context);
    note_interruption(current_thread, info->si_signo, context);
    /* If the lock is busy, the sample is skipped. Reports show that time as uncovered. */
    if (!thread || !try_lock(&thread->locked))
        return;
    if (is_sampling()) {
        unsigned ticket = jit_read_begin();
        if (source == SOURCE_WALL_TIMER)
            waiting_signal(thread, context);
        else
            sample_cpu_time(thread, info, context);
        jit_read_end(ticket);
        follow_rate(thread);
        adopt_if_due();
        levels_tick();
    }
    unlock(&thread->locked);
}

__attribute__((noinline)) static void go_dormant(void)
{
    if (state_go_dormant() == STATE_DORMANT)
        return;
    run_note_obstacle(OBSTACLE_OWN_RUNTIME, 0);
    int64_t deadline = clock_read(CLOCK_MONOTONIC) + LOCK_PATIENCE;
    threads_visit(thread_stop_clocks, deadline);
    sampling_signal = 0;
    flush_all(deadline);
}

/* A runtime has taken the thread pointer. libc's is put back for as long as it takes to stop. */
NO_THREAD_STORAGE static void stop_for_runtime(uintptr_t runtimes_pointer)
{
    pid_t tid = is_sampling() ? KERNEL(gettid) : -1;
    FOR_EACH_SLOT (thread) {
        uintptr_t libcs_pointer = thread_pointer_of(thread->index);
        if (thread->tid == tid && libcs_pointer && libcs_pointer != runtimes_pointer) {
            thread_pointer_write(libcs_pointer);
            go_dormant();
            thread_pointer_write(runtimes_pointer);
            return;
        }
    }
}

NO_THREAD_STORAGE static bool is_libcs(uintptr_t pointer, const siginfo_t *info)
{
    if (signal_source(info) == SOURCE_PERF)
        return thread_pointer_is_known(pointer);
    /* An adopted thread's pointer is not known until its first signal. */
    uintptr_t known = thread_pointer_of(signal_thread_index(info));
    return !known || known == pointer;
}

NO_THREAD_STORAGE void handle_signal(int number, siginfo_t *info, void *context)
{
    if (signal_source(info) == SOURCE_PROGRAM) {
        deliver_shared(number, info, context, CALLED_BY_KERNEL(context));
        return;
    }
    uintptr_t pointer = thread_pointer_read(machine.reads_thread_pointer);
    if (is_libcs(pointer, info))
        take_sample(info, context);
    else
        stop_for_runtime(pointer);
}
