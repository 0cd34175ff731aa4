#include "libprof/signal/clocks/cpu_clock.h"

#include "libprof/signal/clocks/perf_event.h"
#include "libprof/signal/os/machine.h"
#include "libprof/signal/run/run.h"

/* The kernel's three CPU clocks. The first two advance by a whole tick, at each tick. */
enum cpu_time {
    TIME_TICKED,
    TIME_TICKED_IN_USER,
    TIME_EXACT,
};

static clockid_t clock_of(pid_t tid, enum cpu_time kind)
{
    const unsigned per_thread = 4;
    return (clockid_t)(~(unsigned)tid << 3 | per_thread | kind);
}

int64_t cpu_time_of(pid_t tid)
{
    return cpu_time_read(clock_of(tid, TIME_EXACT));
}

static int64_t user_time_of(pid_t tid)
{
    return cpu_time_read(clock_of(tid, TIME_TICKED_IN_USER));
}

static struct cpu_reading read_clocks(pid_t tid, int64_t user)
{
    return (struct cpu_reading){cpu_time_of(tid), user,
                                cpu_time_read(clock_of(tid, TIME_TICKED)) - user};
}

void cpu_clock_start(struct cpu_clock *clock, struct timer_target target, bool newborn)
{
    if (clock->timer.exists || clock->timer.refused)
        return;
    pid_t tid = target.tid;
    *clock = (struct cpu_clock){.tid = tid};
    if (!timer_open(&clock->timer, target, clock_of(tid, TIME_EXACT), SOURCE_CPU_TIMER))
        return;
    struct cpu_reading now =
        newborn ? (struct cpu_reading){0} : read_clocks(tid, user_time_of(tid));
    clock->account = cpu_account_open(settings.period, machine.tick, now);
    clock->perf_is_next = clock->wants_perf = cpu_account_wants_perf(&clock->account);
    timer_arm(&clock->timer, cpu_account_first_expiry(&clock->account, random_bits()),
              cpu_account_timer_period(&clock->account));
}

void cpu_clock_stop(struct cpu_clock *clock)
{
    timer_close(&clock->timer);
    if (clock->perf_page)
        perf_event_close(clock->perf_page);
    clock->perf_page = NULL;
}

/* The event starts at a tick, which gives it a random phase. */
static void add_perf(struct cpu_clock *clock)
{
    if (!perf_event_try_open(clock->tid, cpu_account_perf_period(&clock->account),
                             &clock->perf_page))
        return;
    clock->perf_is_next = false;
    if (!clock->perf_page) {
        run_count(COUNTER_THREADS_WITHOUT_PERF, 1);
        cpu_account_forgo_perf(&clock->account);
        return;
    }
    cpu_account_add_perf(&clock->account, read_clocks(clock->tid, user_time_of(clock->tid)));
    timer_arm(&clock->timer, MICROSECOND, MICROSECOND); /* that is, at every tick */
}

/* The kernel gives each tick to the user's time or the system's. Asking costs a system call. */
static bool tick_was_in_kernel(struct cpu_clock *clock, const ucontext_t *context)
{
    if (!clock->wants_perf)
        return context_is_at_system_call(context);
    int64_t before = clock->last_user;
    clock->last_user = user_time_of(clock->tid);
    return before == clock->last_user || context_is_at_system_call(context);
}

static struct cpu_charge charge_timer(struct cpu_clock *clock, int overruns,
                                      const ucontext_t *context)
{
    struct cpu_reading now;
    bool reads = cpu_account_timer_needs_reading(&clock->account, overruns);
    if (reads)
        now = read_clocks(clock->tid, user_time_of(clock->tid));
    struct cpu_charge charge = cpu_account_timer(&clock->account, overruns, reads ? &now : NULL);
    charge.in_kernel = tick_was_in_kernel(clock, context);
    if (clock->perf_is_next)
        add_perf(clock);
    return charge;
}

static struct cpu_charge charge_tick(struct cpu_clock *clock, bool has_moved)
{
    int64_t user = user_time_of(clock->tid);
    if (cpu_account_pass_user_tick(&clock->account, user))
        return (struct cpu_charge){0};
    return cpu_account_tick(&clock->account, read_clocks(clock->tid, user), has_moved);
}

struct cpu_charge cpu_clock_signal(struct cpu_clock *clock, const siginfo_t *info,
                                   const ucontext_t *context)
{
    bool from_perf = signal_source(info) == SOURCE_PERF;
    /* A clock that has been closed can leave a signal behind. */
    if (from_perf ? !clock->perf_page : !clock->timer.exists || info->si_timerid != clock->timer.id)
        return (struct cpu_charge){0};
    bool has_moved = context_pc(context) != clock->last_pc;
    clock->last_pc = from_perf ? context_pc(context) : 0;
    struct cpu_charge charge = from_perf          ? cpu_account_perf(&clock->account)
                               : clock->perf_page ? charge_tick(clock, has_moved)
                                                  : charge_timer(clock, info->si_overrun, context);
    if (charge.blocked)
        run_count(COUNTER_UNCOVERED_NANOSECONDS, charge.blocked);
    return charge;
}
