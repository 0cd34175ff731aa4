#include "libprof/control.h"

#include "libprof/options.h"
#include "libprof/paths.h"
#include "libprof/signal/adopt.h"
#include "libprof/signal/os/probes.h"
#include "libprof/signal/say.h"
#include "libprof/signal/sharing.h"
#include "libprof/signal/sink.h"
#include "libprof/thread_lifetime.h"
#include "libprof/wrap/actions.h"
#include "libprof/wrap/masks.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

/* Only a thread that is stuck writing to a stalled file system holds a lock for this long. */
#define EXIT_PATIENCE SECOND

/* Taken before any other. */
static _Atomic bool control_lock;
static _Atomic bool sigprof_given_up;
static struct prof_stats last_run;

static void for_each_locked(void (*action)(struct thread *), int64_t deadline)
{
    FOR_EACH_SLOT (thread) {
        if (lock_by(&thread->locked, deadline)) {
            action(thread);
            unlock(&thread->locked);
        }
    }
}

static void start_clocks_if_entered(struct thread *thread)
{
    if (thread->entered || thread == current_thread)
        thread_start_clocks(thread, false);
}

static void start_all_clocks(struct section *section)
{
    for_each_locked(start_clocks_if_entered, NO_DEADLINE);
    struct thread *self = current_thread;
    if (!self)
        return;
    section->mask = mask_take_over(self, section->mask);
    lock(&self->locked);
    adopt_now(self);
    unlock(&self->locked);
}

/* Without wrappers, a program could reset SIGPROF to its fatal default. SIGURG's is harmless. */
static int default_signal(void)
{
    return sampler.interposing && !sigprof_given_up ? SIGPROF : SIGURG;
}

static void name_process(void)
{
    struct utsname system = {.nodename = ""};
    uname(&system);
    text_copy(sampler.host, NAME_SIZE, system.nodename);
    text_copy(sampler.program, NAME_SIZE, program_invocation_short_name);
    if (!sampler.settings.service[0])
        text_copy(sampler.settings.service, NAME_SIZE, sampler.program);
}

static int open_sink(void)
{
    lock(&sink_lock);
    int result = sink_ready(true);
    /* A daemon may yet come. */
    if (!sampler.settings.output[0])
        result = 0;
    if (result)
        sink_close();
    unlock(&sink_lock);
    return result;
}

static int start(const struct prof_options *options, bool unasked, struct section *section)
{
    if (sampler.running)
        return -EALREADY;
    struct settings *settings = &sampler.settings;
    int result = options_resolve(settings, options, secure_getenv);
    if (!result)
        result = paths_settle(settings, options && (options->output || options->socket));
    if (!settings->signal || (settings->signal == SIGPROF && sigprof_given_up))
        settings->signal = default_signal();
    if (result || (result = signal_borrow(settings->signal))) {
        if (unasked)
            SAY("cannot start: ", error_text(result));
        return result;
    }
    name_process();
    run_begin();
    if ((result = open_sink()))
        return result;
    sampler.wall_signal = settings->wall ? signal_bit(settings->signal) : 0;
    sampler.running = true;
    PROBE(START, sampler.pid, settings->frequency);
    SAY_DEBUG("sampling the ", settings->wall ? "wall" : "CPU", " clock with SIG",
              sigabbrev_np(settings->signal) ?: "RT");
    start_all_clocks(section);
    return 0;
}

int control_start(const struct prof_options *options, bool unasked)
{
    thread_self();
    BEGIN_SECTION;
    if (!in_own_process())
        return -ENOTSUP;
    lock(&control_lock);
    int result = start(options, unasked, &section);
    unlock(&control_lock);
    return result;
}

int prof_start(const struct prof_options *options)
{
    struct prof_options known = {.size = sizeof known};
    if (options && !sized_struct_read(&known, sizeof known, options, options->size))
        return -EINVAL;
    return control_start(&known, false);
}

void control_stand_by(void)
{
    {
        BEGIN_SECTION;
        signal_borrow(default_signal());
    }
    thread_self();
}

void control_give_up_sigprof(void)
{
    sigprof_given_up = true;
    BEGIN_SECTION;
    if (!(borrowed_signals & signal_bit(SIGPROF)) || !in_own_process())
        return;
    lock(&control_lock);
    signal_borrow(SIGURG);
    if (sampler.running && sampler.settings.signal == SIGPROF) {
        sampler.settings.signal = SIGURG;
        sampler.wall_signal = sampler.settings.wall ? signal_bit(SIGURG) : 0;
        for_each_locked(thread_stop_clocks, NO_DEADLINE);
        start_all_clocks(&section);
    }
    /* libc's handler comes next. Until then ours stays, for any signal that is on its way. */
    section.mask = mask_as_wished(section.mask) & ~signal_bit(SIGURG);
    borrowed_signals &= ~signal_bit(SIGPROF);
    unlock(&control_lock);
}

static bool flush_all(int64_t deadline)
{
    if (!lock_by(&sink_lock, deadline))
        return false;
    bool taken = flush_news(true);
    unlock(&sink_lock);
    FOR_EACH_SLOT (thread) {
        bool locked = lock_by(&thread->locked, deadline);
        bool both_locked = locked && lock_by(&sink_lock, deadline);
        taken &= both_locked && flush_ring(thread);
        if (both_locked)
            unlock(&sink_lock);
        if (locked)
            unlock(&thread->locked);
    }
    return taken;
}

static struct prof_stats take_stats(void)
{
    const struct settings *settings = &sampler.settings;
    struct prof_stats stats = {
        .lost_samples = sampler.run.counters[COUNTER_DROPPED_RING_FULL] +
                        sampler.run.counters[COUNTER_DROPPED_NO_RING],
        .running = sampler.running,
        .connected = sampler.running && sink_connected(),
        .frequency = settings->frequency,
        .clock = settings->wall ? PROF_CLOCK_WALL : PROF_CLOCK_CPU,
        .max_frames = settings->max_frames,
    };
    FOR_EACH_SLOT (thread) {
        lock(&thread->locked);
        stats.samples += thread->batch.ordinal;
        stats.pending_bytes += thread->ring.head - thread->ring.sent;
        stats.threads += thread->cpu.timer.exists;
        unlock(&thread->locked);
    }
    return stats;
}

static void unmap_ring(struct thread *thread)
{
    sample_forget_ring(thread, true);
}

static int stop(void)
{
    sampler.running = false;
    /* Once each lock has been had, no handler is at work, and none will begin. */
    for_each_locked(thread_stop_clocks, NO_DEADLINE);
    sampler.wall_signal = 0;
    run_count_unseen_threads();
    flush_all(NO_DEADLINE);
    last_run = take_stats();
    for_each_locked(unmap_ring, NO_DEADLINE);
    sink_close();
    sharing_close(true);
    PROBE(STOP, sampler.pid, last_run.samples);
    SAY_DEBUG("stopped");
    return 0;
}

static int flush(void)
{
    for_each_locked(wall_clock_settle, NO_DEADLINE);
    return flush_all(NO_DEADLINE) ? 0 : -EAGAIN;
}

static int while_running(int (*action)(void))
{
    BEGIN_SECTION;
    if (!in_own_process())
        return -ESRCH;
    lock(&control_lock);
    int result = sampler.running ? action() : -ESRCH;
    unlock(&control_lock);
    return result;
}

int prof_stop(void)
{
    return while_running(stop);
}

static int stop_unless_told_to_stay(void)
{
    if (sampler.settings.samples_in_sandbox)
        return 0;
    run_refused(REFUSED_BY_SANDBOX, EPERM);
    return stop();
}

void control_leave_sandbox(void)
{
    while_running(stop_unless_told_to_stay);
}

int prof_flush(void)
{
    return while_running(flush);
}

static struct prof_stats current_stats(void)
{
    BEGIN_SECTION;
    if (!in_own_process())
        return (struct prof_stats){0};
    lock(&control_lock);
    struct prof_stats stats = sampler.running ? take_stats() : last_run;
    unlock(&control_lock);
    return stats;
}

int prof_stats(struct prof_stats *stats)
{
    if (!stats || stats->size < sizeof stats->size)
        return -EINVAL;
    struct prof_stats known = current_stats();
    known.size = stats->size;
    memset(stats, 0, known.size);
    memcpy(stats, &known, SMALLER(known.size, sizeof known));
    return 0;
}

static void settle(struct thread *thread)
{
    wall_clock_settle(thread);
    cpu_clock_settle(thread);
}

void control_prepare_exit(struct thread *execing)
{
    int64_t deadline = clock_read(CLOCK_MONOTONIC) + EXIT_PATIENCE;
    if (!lock_by(&control_lock, deadline))
        return;
    if (execing && lock_by(&execing->locked, deadline)) {
        thread_stop_clocks(execing);
        unlock(&execing->locked);
    }
    if (sampler.running) {
        sampler.run.exiting = true;
        for_each_locked(settle, deadline);
        run_count_unseen_threads();
        /* Most children of a fork only exec, and have nothing to tell. */
        if (sink_tried() || sampler.run.counters[COUNTER_UNCOVERED_NANOSECONDS])
            flush_all(deadline);
    }
    unlock(&control_lock);
}

void control_cancel_exit(struct thread *execing)
{
    sampler.run.exiting = false;
    if (!execing)
        return;
    lock(&execing->locked);
    thread_start_clocks(execing, false);
    unlock(&execing->locked);
}

void control_after_fork(void)
{
    unlock(&control_lock);
    unlock(&sink_lock);
    sink_close();
    sharing_close(false);
    if (!sampler.running) {
        sampler.wall_signal = 0;
        return;
    }
    run_begin();
    if (current_thread)
        thread_start_clocks(current_thread, true);
}
