#include "libprof/signal/wall_clock.h"

#include "format/block.h"
#include "libprof/signal/modules/jit_table.h"
#include "libprof/signal/task_status.h"
#include "libprof/signal/thread.h"

#include <sys/resource.h>

/* A signal that comes later than this found its thread waiting for a CPU. */
#define DELIVERY_TIME (200 * MICROSECOND)
/* What answering a signal and going back to sleep usually costs a thread, at most. */
#define ANSWER_TIME (100 * MICROSECOND)

/* The sentinel looks again after this share of its own wait, which bounds the error of either. */
#define LOOKS_PER_WAIT    16
#define LOOK_INTERVAL_MAX (100 * MILLISECOND)
/* Many parked threads slow both down, so that their cost stays under a hundredth of a core. */
#define LOOK_PAUSE_PER_THREAD  (400 * MICROSECOND)
#define WRITE_PAUSE_PER_THREAD (3 * MILLISECOND)

static struct thread *_Atomic sentinel;
static _Atomic int64_t next_look;
static _Atomic int64_t parked_count;

static void set_interval(struct wall_clock *wall, int64_t now, int64_t interval)
{
    if (wall->interval == interval)
        return;
    wall->interval = interval;
    /* Expiries stay on the grid of whole periods, whose phase is random. */
    int64_t to_grid = sample_period() - (now - wall->sampled_to) % sample_period();
    timer_arm(&wall->timer, interval ? interval - sample_period() + to_grid : 0, interval);
}

void wall_clock_start(struct thread *thread)
{
    struct wall_clock *wall = &thread->wall;
    if (wall->timer.exists)
        return;
    int64_t now = clock_read(CLOCK_MONOTONIC);
    int64_t cpu_time = cpu_time_of(thread);
    *wall = (struct wall_clock){
        .cut_wait_short = wall->cut_wait_short,
        .call = wall->call,
        .sampled_to = now - (int64_t)(random_bits() % sample_period()),
        .off_charged = now - cpu_time,
        .cpu_time = cpu_time,
    };
    if (timer_open(&wall->timer, thread, CLOCK_MONOTONIC, SOURCE_WALL_TIMER))
        set_interval(wall, now, sample_period());
}

/*
 * Moves past the periods that have ended, and gives as many of them as the thread can have spent
 * off the CPU: a system call may have been busy rather than blocked.
 */
static int64_t take_periods(struct wall_clock *wall, int64_t until, int64_t cpu_time, bool off)
{
    int64_t period = sample_period();
    int64_t periods = LARGER(until - wall->sampled_to, 0) / period;
    wall->sampled_to += periods * period;
    int64_t missing = until - cpu_time - wall->off_charged;
    if (!off || missing <= 0 || !cpu_time)
        return 0;
    int64_t weight = SMALLER(periods, (missing + period - 1) / period) * period;
    wall->off_charged += weight;
    return weight;
}

static void charge_kept_stack(struct thread *thread, int64_t until)
{
    int64_t weight = take_periods(&thread->wall, until, cpu_time_of(thread), true);
    if (!weight)
        return;
    unsigned ticket = jit_read_begin();
    sample_commit(thread, METRIC_TIME, SAMPLE_OFF_CPU, weight);
    jit_read_end(ticket);
}

static void park(struct wall_clock *wall, enum parking parking)
{
    wall->seen_parked_at = 0;
    wall->parking = parking;
    parked_count++;
}

/* `until` is when the wait is taken to have ended. */
static void unpark(struct thread *thread, int64_t until)
{
    charge_kept_stack(thread, until);
    thread->wall.parking = NOT_PARKED;
    parked_count--;
    set_interval(&thread->wall, clock_read(CLOCK_MONOTONIC), sample_period());
}

/* Some thread must have a timer while any is parked, so one of those is woken to take over. */
static void resign_as_sentinel(struct thread *self)
{
    struct thread *expected = self;
    if (!atomic_compare_exchange_strong(&sentinel, &expected, NULL) || !sampler.running)
        return;
    FOR_EACH_SLOT (thread) {
        if (thread->wall.parking != PARKED_BY_SIGNAL || !try_lock(&thread->locked))
            continue;
        bool found = thread->wall.parking == PARKED_BY_SIGNAL;
        if (found) {
            sentinel = thread;
            unpark(thread, thread->wall.sampled_to);
        }
        unlock(&thread->locked);
        if (found)
            return;
    }
}

void wall_clock_settle(struct thread *thread)
{
    if (thread->wall.parking || (thread->wall.timer.exists && thread->wall.waiting_since))
        charge_kept_stack(thread, clock_read(CLOCK_MONOTONIC));
}

void wall_clock_resume(struct thread *thread)
{
    struct wall_clock *wall = &thread->wall;
    if (!wall->timer.exists)
        return;
    int64_t now = clock_read(CLOCK_MONOTONIC);
    if (wall->parking) {
        unpark(thread, now);
    } else if (wall->interval > sample_period()) {
        charge_kept_stack(thread, now);
        set_interval(wall, now, sample_period());
    }
    wall->waiting_since = 0;
}

void wall_clock_stop(struct thread *thread)
{
    wall_clock_resume(thread);
    timer_close(&thread->wall.timer);
    resign_as_sentinel(thread);
}

void wall_clock_park_here(struct thread *thread, const char *call)
{
    if (!thread->wall.timer.exists)
        return;
    wall_clock_resume(thread);
    unsigned ticket = jit_read_begin();
    sample_walk_here(thread, call);
    jit_read_end(ticket);
    park(&thread->wall, PARKED_IN_WRAPPER);
    resign_as_sentinel(thread);
}

void wall_clock_silence(struct thread *thread)
{
    if (thread->wall.parking)
        set_interval(&thread->wall, clock_read(CLOCK_MONOTONIC), 0);
}

static bool has_run(struct thread *thread)
{
    struct wall_clock *wall = &thread->wall;
    int64_t used = cpu_time_of(thread) - wall->cpu_time;
    wall->cpu_time += used;
    if (wall->seen_parked_at || used > ANSWER_TIME)
        return used != 0;
    /* Going back to sleep costs about what a move to another wait does: count the sleeps. */
    uint64_t sleeps = 0;
    task_status_read(thread, "\nvoluntary_ctxt_switches:\t", 10, &sleeps);
    return sleeps > wall->sleeps + 1;
}

static void look_at(struct thread *thread, int64_t now)
{
    struct wall_clock *wall = &thread->wall;
    if (wall->parking == PARKED_BY_SIGNAL && has_run(thread)) {
        unpark(thread, (LARGER(wall->seen_parked_at, wall->sampled_to) + now) / 2);
        return;
    }
    wall->seen_parked_at = now;
    int64_t pause = LARGER(parked_count * WRITE_PAUSE_PER_THREAD, sample_period());
    if (now - wall->sampled_to >= pause)
        charge_kept_stack(thread, now);
}

static int64_t look_interval(int64_t waited)
{
    int64_t interval = SMALLER(waited / LOOKS_PER_WAIT, LOOK_INTERVAL_MAX);
    interval = LARGER(interval, parked_count * LOOK_PAUSE_PER_THREAD);
    return LARGER(interval / sample_period(), 1) * sample_period();
}

static void look_at_parked(int64_t now)
{
    int64_t due = next_look;
    if (!parked_count || now < due ||
        !atomic_compare_exchange_strong(&next_look, &due, now + look_interval(0) * 3 / 4))
        return;
    FOR_EACH_SLOT (thread) {
        if (!thread->wall.parking || !try_lock(&thread->locked))
            continue;
        if (thread->wall.parking)
            look_at(thread, now);
        unlock(&thread->locked);
    }
}

/* The newest waiter is the sentinel, since it is the likeliest to move. The one before parks. */
static void choose_role(struct thread *thread, int64_t now)
{
    struct wall_clock *wall = &thread->wall;
    struct thread *none = NULL;
    if (!wall->waiting_since) {
        wall->waiting_since = now;
        sentinel = thread;
    }
    if (sentinel == thread || atomic_compare_exchange_strong(&sentinel, &none, thread)) {
        set_interval(wall, now, look_interval(now - wall->waiting_since));
        return;
    }
    set_interval(wall, now, 0);
    park(wall, PARKED_BY_SIGNAL);
}

/* In some virtual machines one waking costs more than ANSWER_TIME, so the sleeps are counted. */
static bool left_its_wait(struct wall_clock *wall, int64_t cpu_time)
{
    struct rusage usage = {0};
    KERNEL(getrusage, RUSAGE_THREAD, &usage);
    bool slept_again = (uint64_t)usage.ru_nvcsw > wall->sleeps + 1;
    wall->sleeps = usage.ru_nvcsw;
    return slept_again && cpu_time - wall->cpu_time > ANSWER_TIME;
}

static uint64_t trace_hash(const struct stack_trace *trace)
{
    return block_checksum(bytes_of(trace->frames, trace->depth * sizeof *trace->frames));
}

static bool walk_finds_change(struct thread *thread, const ucontext_t *context)
{
    uint64_t before = trace_hash(&thread->trace);
    sample_walk_signal(thread, context);
    return trace_hash(&thread->trace) != before;
}

void wall_clock_resume_and_walk(struct thread *thread, const ucontext_t *context)
{
    int64_t since = thread->wall.waiting_since;
    wall_clock_resume(thread);
    /* Our own signals use CPU time. If that ended the wait, it would bring on more of them. */
    if (!since || !context_is_at_system_call(context))
        sample_walk_signal(thread, context);
    else if (!walk_finds_change(thread, context))
        thread->wall.waiting_since = since;
}

void wall_clock_signal(struct thread *thread, const ucontext_t *context)
{
    struct wall_clock *wall = &thread->wall;
    if (!wall->timer.exists)
        return;
    if (wall->parking)
        wall_clock_resume(thread);
    int64_t now = clock_read(CLOCK_MONOTONIC);
    if (now - wall->sampled_to < sample_least_spacing(thread))
        return;
    int64_t cpu_time = cpu_time_of(thread);
    bool blocked = context_is_at_system_call(context);
    bool late = now - wall->sampled_to > wall->interval + DELIVERY_TIME;
    int64_t weight = take_periods(wall, now, cpu_time, blocked || late);
    if (!blocked && !late)
        cpu_clock_add_unseen(thread, now - wall->sampled_to);
    bool moved = !blocked || left_its_wait(wall, cpu_time);
    bool busy = !blocked || cpu_time - wall->cpu_time > wall->interval / 4 * 3;
    int64_t overdue = busy ? cpu_clock_make_up(thread, cpu_time) : 0;
    if (blocked || weight || overdue)
        moved |= walk_finds_change(thread, context);
    if (weight)
        sample_commit(thread, METRIC_TIME, SAMPLE_OFF_CPU, weight);
    if (overdue)
        sample_commit(thread, METRIC_TIME, 0, overdue);
    look_at_parked(now);
    if (moved)
        wall->waiting_since = 0;
    if (blocked)
        choose_role(thread, now);
    else
        set_interval(wall, now, sample_period());
    wall->cpu_time = cpu_time_of(thread);
}

void wall_clock_forget_sentinel(void)
{
    sentinel = NULL;
    parked_count = 0;
}
