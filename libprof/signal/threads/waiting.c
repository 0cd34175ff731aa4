#include "libprof/signal/threads/waiting.h"

#include "libprof/signal/modules/jit_table.h"
#include "libprof/signal/os/tasks.h"
#include "libprof/signal/run/state.h"
#include "libprof/signal/threads/sample.h"

#include <sys/resource.h>

/* A signal that comes later than this found its thread waiting for a CPU. */
#define DELIVERY_TIME (200 * MICROSECOND)
/* What answering a signal and going back to sleep usually costs a thread, at most. */
#define ANSWER_TIME (100 * MICROSECOND)

/*
 * The sentinel's interval is the time that it has waited so far, divided by this. That bounds the
 * error in the length of its own wait, and of the parked threads' waits.
 */
#define LOOKS_PER_WAIT    16
#define LOOK_INTERVAL_MAX (100 * MILLISECOND)
/*
 * With many parked threads, the sentinel looks at them and writes their samples less often, so that
 * they cost under 1% of a core.
 */
#define LOOK_PAUSE_PER_THREAD  (400 * MICROSECOND)
#define WRITE_PAUSE_PER_THREAD (3 * MILLISECOND)

static struct thread *_Atomic sentinel;
static _Atomic int64_t next_look;
static _Atomic int64_t parked_count;

void waiting_start(struct thread *thread)
{
    if (thread->wall.timer.exists || thread->wall.timer.refused)
        return;
    struct wall_reading now = {clock_read(CLOCK_MONOTONIC), cpu_time_of(thread->tid)};
    thread->waiting = (struct waiting){.cpu_time = now.cpu_time};
    wall_clock_start(&thread->wall, thread_target(thread), now);
}

static void charge_wait(struct thread *thread, int64_t until)
{
    struct wall_reading reading = {until, cpu_time_of(thread->tid)};
    int64_t weight = wall_account_charge(&thread->wall.account, reading, true);
    if (!weight)
        return;
    unsigned ticket = jit_read_begin();
    sample_store(thread, &thread->waited, METRIC_TIME, SAMPLE_OFF_CPU, weight);
    jit_read_end(ticket);
}

static void park(struct thread *thread, enum parking parking)
{
    wall_clock_set_interval(&thread->wall, 0);
    thread->waiting.seen_parked_at = 0;
    thread->waiting.parking = parking;
    parked_count++;
}

/* `until` is when the wait is taken to have ended. */
static void unpark(struct thread *thread, int64_t until)
{
    charge_wait(thread, until);
    thread->waiting.parking = NOT_PARKED;
    parked_count--;
    wall_clock_set_interval(&thread->wall, settings.period);
}

/* Some thread must have a timer while any is parked, so one of those is woken to take over. */
static void resign_as_sentinel(struct thread *self)
{
    struct thread *expected = self;
    if (!atomic_compare_exchange_strong(&sentinel, &expected, NULL) || !is_sampling())
        return;
    FOR_EACH_SLOT (thread) {
        if (thread->waiting.parking != PARKED_BY_SIGNAL || !try_lock(&thread->locked))
            continue;
        bool found = thread->waiting.parking == PARKED_BY_SIGNAL;
        if (found) {
            sentinel = thread;
            unpark(thread, thread->wall.account.sampled_to);
        }
        unlock(&thread->locked);
        if (found)
            return;
    }
}

void waiting_settle(struct thread *thread)
{
    if (thread->waiting.parking || thread->waiting.since)
        charge_wait(thread, clock_read(CLOCK_MONOTONIC));
}

/* Charges a wait that no signal at the usual rate has been following. */
static void end_slow_wait(struct thread *thread)
{
    if (thread->waiting.parking) {
        unpark(thread, clock_read(CLOCK_MONOTONIC));
    } else if (thread->waiting.since && thread->wall.interval > settings.period) {
        charge_wait(thread, clock_read(CLOCK_MONOTONIC));
    }
    thread->waiting.since = 0;
}

void waiting_resume(struct thread *thread)
{
    end_slow_wait(thread);
    wall_clock_set_interval(&thread->wall, settings.period);
}

void waiting_stop(struct thread *thread)
{
    /* A signal whose timer is deleted can still end a wait, and then no handler runs to say so. */
    thread->call.interruptions += thread->wall.timer.exists;
    timer_close(&thread->wall.timer);
    end_slow_wait(thread);
    resign_as_sentinel(thread);
}

static bool has_changed_stack(const struct thread *thread)
{
    const struct stack_trace *now = &thread->walked.trace, *before = &thread->waited.trace;
    return now->depth != before->depth ||
           memcmp(now->frames, before->frames, now->depth * sizeof *now->frames) != 0;
}

static void keep_stack(struct thread *thread)
{
    size_t frames_size = thread->walked.trace.depth * sizeof *thread->walked.trace.frames;
    memcpy(&thread->waited, &thread->walked,
           offsetof(struct named_trace, trace.frames) + frames_size);
}

/* Whether the callers of the kept stack are still there, under the frames of a handler. */
static bool is_inside_kept_stack(const struct thread *thread)
{
    const struct stack_trace *now = &thread->walked.trace, *before = &thread->waited.trace;
    return before->depth > 1 && now->depth > before->depth &&
           !memcmp(now->frames + now->depth - before->depth + 1, before->frames + 1,
                   (before->depth - 1) * sizeof *now->frames);
}

bool waiting_park_here(struct thread *thread, const char *call)
{
    if (!thread->wall.timer.exists)
        return false;
    unsigned ticket = jit_read_begin();
    sample_walk_here(thread, call);
    jit_read_end(ticket);
    if (thread->waiting.parking == PARKED_IN_WRAPPER && is_inside_kept_stack(thread))
        return false;
    end_slow_wait(thread);
    keep_stack(thread);
    park(thread, PARKED_IN_WRAPPER);
    resign_as_sentinel(thread);
    return true;
}

static bool has_run(struct thread *thread)
{
    struct waiting *waiting = &thread->waiting;
    int64_t used = cpu_time_of(thread->tid) - waiting->cpu_time;
    waiting->cpu_time += used;
    if (waiting->seen_parked_at || used > ANSWER_TIME)
        return used != 0;
    /* Going back to sleep costs about what a move to another wait does: count the sleeps. */
    return task_status_read(thread->tid, "\nvoluntary_ctxt_switches:\t", 10) > waiting->sleeps + 1;
}

static void look_at(struct thread *thread, int64_t now)
{
    struct waiting *waiting = &thread->waiting;
    int64_t sampled_to = thread->wall.account.sampled_to;
    if (waiting->parking == PARKED_BY_SIGNAL && has_run(thread)) {
        unpark(thread, (LARGER(waiting->seen_parked_at, sampled_to) + now) / 2);
        return;
    }
    waiting->seen_parked_at = now;
    if (now - sampled_to >= LARGER(parked_count * WRITE_PAUSE_PER_THREAD, settings.period))
        charge_wait(thread, now);
}

static int64_t look_interval(int64_t waited)
{
    int64_t interval = SMALLER(waited / LOOKS_PER_WAIT, LOOK_INTERVAL_MAX);
    interval = LARGER(interval, parked_count * LOOK_PAUSE_PER_THREAD);
    return LARGER(interval / settings.period, 1) * settings.period;
}

static void look_at_parked(int64_t now)
{
    int64_t due = next_look;
    if (!parked_count || now < due ||
        !atomic_compare_exchange_strong(&next_look, &due, now + look_interval(0) * 3 / 4))
        return;
    FOR_EACH_SLOT (thread) {
        if (!thread->waiting.parking || !try_lock(&thread->locked))
            continue;
        if (thread->waiting.parking)
            look_at(thread, now);
        unlock(&thread->locked);
    }
}

/* The newest waiter is the sentinel, since it is the likeliest to move. The one before parks. */
static void choose_role(struct thread *thread, int64_t now)
{
    struct thread *none = NULL;
    if (!thread->waiting.since) {
        thread->waiting.since = now;
        sentinel = thread;
    }
    if (sentinel == thread || atomic_compare_exchange_strong(&sentinel, &none, thread))
        wall_clock_set_interval(&thread->wall, look_interval(now - thread->waiting.since));
    else
        park(thread, PARKED_BY_SIGNAL);
}

/* In some virtual machines one waking costs more than ANSWER_TIME, so the sleeps are counted. */
static bool left_its_wait(struct waiting *waiting, int64_t cpu_time)
{
    struct rusage usage = {0};
    KERNEL(getrusage, RUSAGE_THREAD, &usage);
    bool slept_again = (uint64_t)usage.ru_nvcsw > waiting->sleeps + 1;
    waiting->sleeps = usage.ru_nvcsw;
    return slept_again && cpu_time - waiting->cpu_time > ANSWER_TIME;
}

void waiting_note_sample(struct thread *thread, const ucontext_t *context, bool in_wrapper)
{
    struct waiting *waiting = &thread->waiting;
    /* Outside its wrapper, a thread that was parked there has left by a long jump. */
    if (!thread->wall.timer.exists || (waiting->parking == PARKED_IN_WRAPPER && in_wrapper))
        return;
    int64_t since = waiting->since;
    waiting_resume(thread);
    /*
     * Our own signals use CPU time. If such a sample counted as the end of the wait, the timer
     * would speed up and cause more of them.
     */
    if (since && context_is_at_system_call(context) && !has_changed_stack(thread))
        waiting->since = since;
}

void waiting_signal(struct thread *thread, const ucontext_t *context)
{
    struct wall_clock *wall = &thread->wall;
    struct waiting *waiting = &thread->waiting;
    if (!wall->timer.exists || waiting->parking == PARKED_IN_WRAPPER)
        return;
    if (waiting->parking)
        waiting_resume(thread);
    struct wall_reading now = {.time = clock_read(CLOCK_MONOTONIC)};
    int64_t unsampled = now.time - wall->account.sampled_to;
    if (unsampled < sample_least_spacing(thread))
        return;
    now.cpu_time = cpu_time_of(thread->tid);
    bool blocked = !context || context_is_at_system_call(context);
    bool late = unsampled > wall->interval + DELIVERY_TIME;
    bool busy = !blocked || now.cpu_time - waiting->cpu_time > wall->interval / 4 * 3;
    bool moved = !blocked || left_its_wait(waiting, now.cpu_time);
    int64_t off_cpu = wall_account_charge(&wall->account, now, blocked || late);
    int64_t on_cpu = busy && thread->cpu.timer.exists
                         ? cpu_account_catch_up(&thread->cpu.account, now.cpu_time, wall->interval)
                         : 0;
    if (blocked || off_cpu || on_cpu) {
        if (context)
            sample_walk_signal(thread, context);
        else
            sample_walk_here(thread, thread->call.name ?: "sigtimedwait");
        moved |= has_changed_stack(thread);
        keep_stack(thread);
    }
    if (off_cpu)
        sample_store(thread, &thread->walked, METRIC_TIME, SAMPLE_OFF_CPU, off_cpu);
    if (on_cpu)
        sample_store(thread, &thread->walked, METRIC_TIME, 0, on_cpu);
    look_at_parked(now.time);
    /* After a call that has ended, the next wait is another: parking would give it this stack. */
    bool waits_on =
        !context || context_is_at_eintr(context) || context_is_before_system_call(context);
    if (moved || !waits_on)
        waiting->since = 0;
    if (waits_on)
        choose_role(thread, now.time);
    else
        wall_clock_set_interval(wall, settings.period);
    waiting->cpu_time = cpu_time_of(thread->tid);
}

void waiting_forget_sentinel(void)
{
    sentinel = NULL;
    parked_count = 0;
}
