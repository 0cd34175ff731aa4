#include "libprof/control.h"

#include "common/mono_assembly.h"
#include "libprof/actions.h"
#include "libprof/options.h"
#include "libprof/paths.h"
#include "libprof/sampling_signal.h"
#include "libprof/signal/heap/levels.h"
#include "libprof/signal/modules/interpreter.h"
#include "libprof/signal/os/probes.h"
#include "libprof/signal/os/say.h"
#include "libprof/signal/output/destination.h"
#include "libprof/signal/output/sink.h"
#include "libprof/signal/run/rate.h"
#include "libprof/signal/threads/adopt.h"
#include "libprof/signal/threads/flush.h"
#include "libprof/signal/threads/thread_clocks.h"
#include "libprof/signal/threads/waiting.h"
#include "libprof/startup.h"
#include "libprof/thread_lifetime.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/utsname.h>

/* A child of fork that has taken no sample reports at its end only if it has used this much. */
#define NOTABLE_CPU_TIME (50 * MILLISECOND)

/* Taken before any other lock. */
static _Atomic bool control_lock;
static struct prof_stats last_run;

/* Not inlined, so that only a Mono process spends 4 KiB of stack on it. */
static __attribute__((noinline)) void name_after_assembly(void)
{
    char arguments[4096] = "";
    int file = KERNEL(openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    long size = KERNEL(read, file, arguments, sizeof arguments - 1);
    KERNEL(close, file);
    const char *assembly = mono_assembly_in(arguments, size < 0 ? 0 : size);
    if (assembly)
        text_copy(process_description.program, NAME_SIZE, assembly);
}

static void describe_process(void)
{
    struct utsname system = {.nodename = ""};
    KERNEL(uname, &system);
    text_copy(process_description.host, NAME_SIZE, system.nodename);
    text_copy(process_description.program, NAME_SIZE, program_invocation_short_name);
    if (is_mono_launcher(program_invocation_short_name))
        name_after_assembly();
}

static int open_sink(void)
{
    lock(&sink_lock);
    int result = sink_ready(true);
    /* A failure to connect is no error: profd may start later. */
    if (!destination_is_file())
        result = 0;
    if (result)
        sink_close();
    unlock(&sink_lock);
    return result;
}

static int begin_run(const struct prof_options *options)
{
    int result = options_resolve(&settings, options, secure_getenv)
                     ?: paths_settle(&settings, options && (options->output || options->socket));
    if (result) {
        if (!options)
            SAY("cannot start: ", error_text(result));
        return result;
    }
    describe_process();
    interpreter_is_ignored = !settings.reads_python;
    run_begin(options ? cpu_time_read(CLOCK_PROCESS_CPUTIME_ID) : startup_origin());
    rate_reset();
    rate_begin_run();
    return open_sink();
}

static void start_clocks_if_entered(struct thread *thread)
{
    if (thread->entered || thread == current_thread)
        thread_start_clocks(thread, false);
}

static void start_all_clocks(void)
{
    threads_visit(start_clocks_if_entered, NO_DEADLINE);
    struct thread *self = current_thread;
    if (!self)
        return;
    lock(&self->locked);
    adopt_now();
    unlock(&self->locked);
}

/* `options` is NULL if the program did not ask for this. */
static int start(const struct prof_options *options, struct section *section)
{
    if (is_sampling())
        return -EALREADY;
    int result = begin_run(options);
    if (result)
        return result;
    sampling_signal_take(settings.signal, section);
    if (!options)
        run_count_startup();
    if (!state_change(STATE_IDLE, settings.wall ? STATE_WALL_CLOCK : STATE_CPU_CLOCK))
        return -ENOTSUP;
    if (settings.wall) {
        lock(&actions_lock);
        actions_refresh_all();
        unlock(&actions_lock);
    }
    PROBE(START, run_pid(), settings.frequency);
    if (settings.debug)
        SAY("sampling the ", settings.wall ? "wall" : "CPU", " clock with SIG",
            signal_name(sampling_signal) ?: "RT");
    start_all_clocks();
    return 0;
}

int control_start(const struct prof_options *options)
{
    thread_self();
    ENTER_SECTION(-ENOTSUP);
    lock(&control_lock);
    int result = start(options, &section);
    unlock(&control_lock);
    return result;
}

void control_start_unasked(void)
{
    control_start(NULL);
}

void control_stand_by(void)
{
    thread_self();
    ENTER_SECTION();
    sampling_signal_take(0, &section);
}

bool control_connect(void)
{
    if (!is_sampling())
        return false;
    ENTER_SECTION(false);
    lock(&sink_lock);
    if (is_sampling())
        sink_ready(true);
    unlock(&sink_lock);
    return true;
}

static struct prof_stats take_stats(void)
{
    struct prof_stats stats = {
        .lost_samples =
            run_counter(COUNTER_DROPPED_RING_FULL) + run_counter(COUNTER_DROPPED_NO_RING),
        .running = is_sampling(),
        .connected = is_sampling() && sink_connected(),
        .frequency = process_description.frequency,
        .clock = settings.wall ? PROF_CLOCK_WALL : PROF_CLOCK_CPU,
        .max_frames = settings.max_frames,
    };
    FOR_EACH_SLOT (thread) {
        lock(&thread->locked);
        stats.samples += thread->outbox.ordinal;
        stats.pending_bytes += thread->outbox.ring.head - thread->outbox.ring.sent;
        stats.threads += thread->cpu.timer.exists;
        unlock(&thread->locked);
    }
    return stats;
}

static void clear_outbox(struct thread *thread)
{
    outbox_clear(&thread->outbox, true);
}

void control_end_run(void)
{
    /* This takes each thread's lock in turn. After it, no handler is sampling and none will. */
    threads_visit(thread_stop_clocks, NO_DEADLINE);
    levels_settle(false, NO_DEADLINE);
    flush_all(NO_DEADLINE);
    last_run = take_stats();
    threads_visit(clear_outbox, NO_DEADLINE);
    lock(&sink_lock);
    sink_close();
    unlock(&sink_lock);
    PROBE(STOP, run_pid(), last_run.samples);
    if (settings.debug)
        SAY(is_dormant() ? "stood down; the profile says why" : "stopped");
}

void control_report_only(enum obstacle reason)
{
    if (begin_run(NULL))
        return;
    run_count_startup();
    run_note_obstacle(reason, 0);
    control_end_run();
}

static int stop(void)
{
    if (!state_change(settings.wall ? STATE_WALL_CLOCK : STATE_CPU_CLOCK, STATE_IDLE))
        return -ESRCH;
    control_end_run();
    return 0;
}

static int flush(void)
{
    threads_visit(waiting_settle, NO_DEADLINE);
    levels_settle(false, NO_DEADLINE);
    return flush_all(NO_DEADLINE) ? 0 : -EAGAIN;
}

static int while_sampling(int (*action)(void))
{
    ENTER_SECTION(-ESRCH);
    lock(&control_lock);
    int result = is_sampling() ? action() : -ESRCH;
    unlock(&control_lock);
    return result;
}

int prof_stop(void)
{
    return while_sampling(stop);
}

int prof_flush(void)
{
    return while_sampling(flush);
}

static struct prof_stats current_stats(void)
{
    ENTER_SECTION(is_dormant() ? last_run : (struct prof_stats){0});
    lock(&control_lock);
    struct prof_stats stats = is_sampling() ? take_stats() : last_run;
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

void control_prepare_exit(bool by_exec)
{
    int64_t deadline = clock_read(CLOCK_MONOTONIC) + LOCK_PATIENCE;
    if (!lock_by(&control_lock, deadline))
        return;
    struct thread *self = current_thread;
    if (by_exec && self && lock_by(&self->locked, deadline)) {
        thread_stop_clocks(self);
        unlock(&self->locked);
    }
    if (is_sampling()) {
        levels_settle(true, deadline);
        flush_every_sample(true);
        if (settings.wall)
            threads_visit(waiting_settle, deadline);
        /* Most children of a fork only exec. Their time then counts as the next program's start. */
        if (sink_tried() || run_cpu_time() > NOTABLE_CPU_TIME) {
            if (by_exec)
                startup_leave_mark(cpu_time_read(CLOCK_PROCESS_CPUTIME_ID));
            flush_all(deadline);
        }
    }
    unlock(&control_lock);
}

void control_cancel_exit(void)
{
    flush_every_sample(false);
    if (is_sampling() && sink_tried())
        startup_leave_mark(0);
    struct thread *self = current_thread;
    if (!self)
        return;
    lock(&self->locked);
    thread_start_clocks(self, false);
    unlock(&self->locked);
}

void control_after_fork(void)
{
    unlock(&control_lock);
    flush_every_sample(false);
    sink_after_fork();
    if (!is_sampling())
        return;
    run_begin(0);
    rate_begin_run();
    if (current_thread)
        thread_start_clocks(current_thread, true);
}
