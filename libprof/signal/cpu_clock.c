#include "libprof/signal/cpu_clock.h"

#include "libprof/signal/perf_event.h"
#include "libprof/signal/thread.h"

/* The kernel's three CPU clocks. The first two advance by a whole tick, at each tick. */
enum cpu_time {
    TIME_TICKED,
    TIME_TICKED_IN_USER,
    TIME_EXACT,
};

/* How far the charged time can stray from the true time by chance. */
#define STRAY_TICKS 4

/* Reading a CPU clock is a system call, so a signal with no surprise does it only so often. */
#define SIGNALS_PER_READING 4
#define TICKS_PER_READING   16

static clockid_t clock_of(const struct thread *thread, enum cpu_time kind)
{
    const unsigned per_thread = 4;
    return (clockid_t)(~(unsigned)thread->tid << 3 | per_thread | kind);
}

int64_t cpu_time_of(const struct thread *thread)
{
    return clock_read(clock_of(thread, TIME_EXACT));
}

static int64_t ticked_user_time(const struct thread *thread)
{
    return clock_read(clock_of(thread, TIME_TICKED_IN_USER));
}

static int64_t timer_period(void)
{
    return LARGER(sample_period(), sampler.tick);
}

/*
 * The event is lost when it falls while a timer's signal is being delivered. In step with the tick
 * or the wall timer it could do so every time, so it runs a little fast, and the excess is skipped.
 */
static int64_t perf_period(void)
{
    return sample_period() - sample_period() / 128;
}

void cpu_clock_start(struct thread *thread, bool newborn)
{
    struct cpu_clock *clock = &thread->cpu;
    if (clock->timer.exists)
        return;
    *clock = (struct cpu_clock){.perf_is_next = sample_period() < sampler.tick};
    clock->refused =
        !timer_open(&clock->timer, thread, clock_of(thread, TIME_EXACT), SOURCE_CPU_TIMER);
    if (clock->refused)
        return;
    if (!newborn) {
        clock->settled = clock->charged = cpu_time_of(thread);
        clock->user = ticked_user_time(thread);
    }
    /*
     * The signal comes at the first tick after the expiry, which is late by up to a tick. Rounding
     * a random phase down to a whole tick undoes that, so short threads get their true share.
     */
    int64_t phase = random_bits() % timer_period();
    timer_arm(&clock->timer, phase - phase % sampler.tick + 1, timer_period());
}

void cpu_clock_settle(struct thread *thread)
{
    struct cpu_clock *clock = &thread->cpu;
    if (!clock->timer.exists)
        return;
    run_count(COUNTER_UNCOVERED_NANOSECONDS, clock->held);
    clock->held = 0;
    int64_t missing = cpu_time_of(thread) - clock->charged;
    /* The timer alone is never later than this, unless the thread has been off the CPU at ticks. */
    if (missing > timer_period() + (clock->perf_page ? STRAY_TICKS : 1) * sampler.tick) {
        run_count(COUNTER_UNCOVERED_NANOSECONDS, missing);
        clock->charged += missing;
    }
    sampler.run.accounted += clock->charged - clock->settled;
    clock->settled = clock->charged;
}

void cpu_clock_stop(struct thread *thread)
{
    timer_close(&thread->cpu.timer);
    thread->cpu.refused = false;
    if (thread->cpu.perf_page)
        perf_event_close(thread->cpu.perf_page);
    thread->cpu.perf_page = NULL;
}

/*
 * A signal comes late after a long system call, which is then rightly charged, and after the
 * program had it blocked, when nobody knows where the time went. User time tells the two apart.
 */
static int64_t count_blocked_time(struct thread *thread, int64_t user)
{
    struct cpu_clock *clock = &thread->cpu;
    int64_t blocked = user - clock->user - timer_period();
    clock->user = user;
    if (blocked <= STRAY_TICKS * sampler.tick)
        return 0;
    /* Ticks can favour a thread, so they are believed only as far as the exact clock agrees. */
    int64_t missing = cpu_time_of(thread) - clock->charged - timer_period();
    blocked = LARGER(SMALLER(blocked, missing), 0);
    run_count(COUNTER_UNCOVERED_NANOSECONDS, blocked);
    clock->charged += blocked;
    return blocked;
}

static int64_t ticked_system_time(const struct thread *thread)
{
    return clock_read(clock_of(thread, TIME_TICKED)) - thread->cpu.user;
}

/* `covered` is how far the timer's samples reach. The event starts at a tick: a random phase. */
static void switch_to_perf(struct thread *thread, int64_t covered)
{
    struct cpu_clock *clock = &thread->cpu;
    clock->perf_is_next = false;
    clock->perf_page = perf_event_open_for(thread->tid, perf_period());
    if (!clock->perf_page) {
        run_count(COUNTER_THREADS_WITHOUT_PERF, 1);
        return;
    }
    clock->to_skip = covered - cpu_time_of(thread);
    clock->system = ticked_system_time(thread);
    timer_arm(&clock->timer, MICROSECOND, MICROSECOND); /* that is, at every tick */
}

static int64_t timer_weight(const siginfo_t *info)
{
    return (1 + (int64_t)info->si_overrun) * timer_period();
}

static struct charge charge_timer(struct thread *thread, const siginfo_t *info)
{
    struct cpu_clock *clock = &thread->cpu;
    bool is_plain = !info->si_overrun && !clock->perf_is_next && !clock->made_up;
    if (is_plain && ++clock->unread % SIGNALS_PER_READING) {
        clock->user += timer_period(); /* at most */
        return (struct charge){timer_period(), 0};
    }
    int64_t weight = timer_weight(info) - count_blocked_time(thread, ticked_user_time(thread));
    weight = LARGER(weight, timer_period());
    int64_t repaid = SMALLER(clock->made_up, weight);
    clock->made_up -= repaid;
    weight -= repaid;
    if (clock->perf_is_next)
        switch_to_perf(thread, clock->charged + weight);
    return (struct charge){weight, 0};
}

/*
 * A tick that lands in the kernel stands for a tick of system time. That is fair but noisy, so
 * each such sample also makes up half of the distance to the thread's exact CPU time.
 * One that finds the thread where perf's last signal did fell within that, which has a sample.
 */
static struct charge charge_tick_beside_perf(struct thread *thread, bool has_moved)
{
    struct cpu_clock *clock = &thread->cpu;
    int64_t user = ticked_user_time(thread);
    bool in_user = user - clock->user == sampler.tick;
    count_blocked_time(thread, user);
    if (in_user && ++clock->unread % TICKS_PER_READING)
        return (struct charge){0, 0};
    int64_t ticked = in_user ? 0 : ticked_system_time(thread) - clock->system;
    clock->system += ticked;
    int64_t missing = cpu_time_of(thread) - clock->charged;
    /*
     * The weights below lead by two ticks at most. Any more comes from perf's clock, which runs on
     * while a hypervisor has the CPU.
     */
    clock->to_skip = LARGER(clock->to_skip, -missing - 2 * sampler.tick);
    if (ticked <= 0)
        return (struct charge){0, 0};
    bool was_sampled = ticked == sampler.tick && !has_moved;
    int64_t weight = (missing + (was_sampled ? 0 : ticked + SMALLER(ticked, sampler.tick))) / 2;
    /* Whole periods store more compactly. */
    int64_t periods = (weight + sample_period() / 2) / sample_period();
    return (struct charge){LARGER(periods, 0) * sample_period(), SAMPLE_IN_KERNEL};
}

static struct charge charge_perf(struct cpu_clock *clock)
{
    clock->to_skip += sample_period() - perf_period();
    int64_t periods = clock->to_skip >= sample_period()    ? 0
                      : clock->to_skip <= -sample_period() ? 2
                                                           : 1;
    clock->to_skip += (periods - 1) * sample_period();
    return (struct charge){periods * sample_period(), 0};
}

void cpu_clock_add_unseen(struct thread *thread, int64_t nanoseconds)
{
    if (thread->cpu.perf_page)
        thread->cpu.to_skip -= nanoseconds;
}

/*
 * On a busy machine, each reading of the thread's CPU clock can end its turn. The wall clock reads
 * it so often that the thread may never be on the CPU at a tick.
 */
int64_t cpu_clock_make_up(struct thread *thread, int64_t cpu_time)
{
    struct cpu_clock *clock = &thread->cpu;
    int64_t overdue = cpu_time - clock->charged - timer_period() - sampler.tick;
    if (!clock->timer.exists || overdue <= 0)
        return 0;
    /* A little at a time, since any in which the signal was blocked was not spent here. */
    overdue = SMALLER(overdue, sample_period() + sample_least_spacing(thread));
    int64_t weight = (overdue / sample_period() + 1) * sample_period();
    clock->charged += weight;
    clock->made_up += weight;
    return weight;
}

struct charge cpu_clock_charge(struct thread *thread, const siginfo_t *info,
                               const ucontext_t *context)
{
    struct cpu_clock *clock = &thread->cpu;
    bool from_perf = signal_source(info) == SOURCE_PERF;
    if (!clock->timer.exists || (from_perf && !clock->perf_page))
        return (struct charge){0, 0};
    bool has_moved = context_pc(context) != clock->last_pc;
    clock->last_pc = from_perf ? context_pc(context) : 0;
    struct charge charge = from_perf          ? charge_perf(clock)
                           : clock->perf_page ? charge_tick_beside_perf(thread, has_moved)
                                              : charge_timer(thread, info);
    if (charge.nanoseconds && clock->postponed)
        charge.nanoseconds += atomic_exchange(&clock->postponed, 0);
    if (clock->perf_page)
        charge.flags |= SAMPLE_PERF_CLOCK;
    clock->charged += charge.nanoseconds;
    if (!charge.nanoseconds)
        return charge;
    clock->held += charge.nanoseconds;
    charge.nanoseconds = clock->held >= sample_least_spacing(thread) ? clock->held : 0;
    clock->held -= charge.nanoseconds;
    return charge;
}

void cpu_clock_postpone(struct thread *thread, const siginfo_t *info)
{
    if (signal_source(info) == SOURCE_PERF)
        thread->cpu.postponed += sample_period();
    else if (!thread->cpu.perf_page)
        thread->cpu.postponed += timer_weight(info);
}
