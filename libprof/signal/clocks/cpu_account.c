#include "libprof/signal/clocks/cpu_account.h"

#include <sys/param.h>

/* How many ticks a signal can be late by chance. */
#define STRAY_TICKS 4
/* The same at rates that use perf. It is lower, since a heavy sample would stand out there. */
#define STRAY_TICKS_NEAR_PERF 2

#define SIGNALS_PER_READING 16

/* From 500 Hz up, perf is used whatever the tick: the timer alone misses work between ticks. */
#define PERF_PERIOD_MAX 2000000

struct cpu_account cpu_account_open(int64_t period, int64_t tick, struct cpu_reading now)
{
    return (struct cpu_account){.period = period,
                                .tick = tick,
                                .charged = now.exact,
                                .user = now.user,
                                .system = now.system};
}

bool cpu_account_wants_perf(const struct cpu_account *account)
{
    return account->period < account->tick || account->period <= PERF_PERIOD_MAX;
}

int64_t cpu_account_timer_period(const struct cpu_account *account)
{
    return MAX(account->period, account->tick);
}

/*
 * The signal comes at the first tick after the expiry, which is late by up to a tick. Rounding a
 * random phase down to a whole tick undoes that, so short threads get their true share.
 */
int64_t cpu_account_first_expiry(const struct cpu_account *account, uint64_t random)
{
    int64_t phase = random % cpu_account_timer_period(account);
    return phase - phase % account->tick + 1;
}

/*
 * Ticks in user mode that brought no signal show that it was blocked. No stack is known for that
 * time, so it is written off. Ticks can overstate a thread's time, so no more is written off than
 * the exact clock shows to be missing.
 */
static int64_t write_off_blocked(struct cpu_account *account, struct cpu_reading now)
{
    int64_t blocked = now.user - account->user - cpu_account_timer_period(account);
    account->user = now.user;
    account->unread = 0;
    if (blocked <= STRAY_TICKS * account->tick)
        return 0;
    int64_t missing = now.exact - account->charged - cpu_account_timer_period(account);
    blocked = MAX(MIN(blocked, missing), 0);
    account->charged += blocked;
    return blocked;
}

static int64_t take_system_ticks(struct cpu_account *account, struct cpu_reading now)
{
    int64_t ticked = now.system - account->system;
    account->system = now.system;
    return ticked;
}

bool cpu_account_timer_needs_reading(const struct cpu_account *account, int overruns)
{
    return overruns || account->unread >= SIGNALS_PER_READING;
}

struct cpu_charge cpu_account_timer(struct cpu_account *account, int overruns,
                                    const struct cpu_reading *now)
{
    int64_t period = cpu_account_timer_period(account);
    struct cpu_charge charge = {0};
    int64_t due = (1 + (int64_t)overruns) * period, most = due;
    if (now) {
        int64_t since_last_signal = now->user + now->system - account->user - account->system;
        charge.blocked = write_off_blocked(account, *now);
        due = MAX(due - charge.blocked, period);
        /*
         * If a long system call delayed the signal, this sample stands for all of it. If the thread
         * just ran between ticks, the time was spent elsewhere, so the weight is capped.
         */
        int stray = cpu_account_wants_perf(account) ? STRAY_TICKS_NEAR_PERF : STRAY_TICKS;
        int64_t in_kernel = take_system_ticks(account, *now);
        most = period + MAX(MIN(in_kernel, since_last_signal), 0) + stray * account->tick;
    } else {
        account->unread++;
        account->user += period; /* at most */
    }
    int64_t skipped = MIN(account->ahead, due);
    account->ahead -= skipped;
    account->charged += due - skipped;
    charge.nanoseconds = MIN(due - skipped, most);
    return charge;
}

/*
 * A perf sample is lost if it falls due while a timer's signal is being delivered. If perf ran in
 * step with the tick or the wall timer, that could happen every time. So perf runs a little fast,
 * and cpu_account_perf skips the extra samples.
 */
int64_t cpu_account_perf_period(const struct cpu_account *account)
{
    return account->period - account->period / 128;
}

void cpu_account_add_perf(struct cpu_account *account, struct cpu_reading now)
{
    account->has_perf = true;
    account->ahead = account->charged - now.exact;
    account->user = now.user;
    account->system = now.system;
}

void cpu_account_forgo_perf(struct cpu_account *account)
{
    account->period = cpu_account_timer_period(account);
}

struct cpu_charge cpu_account_perf(struct cpu_account *account)
{
    int64_t period = account->period;
    account->ahead += period - cpu_account_perf_period(account);
    int64_t weight = account->ahead >= period ? 0 : period;
    account->ahead += weight - period;
    account->charged += weight;
    return (struct cpu_charge){.nanoseconds = weight};
}

bool cpu_account_pass_user_tick(struct cpu_account *account, int64_t user)
{
    if (user - account->user != account->tick || ++account->unread >= SIGNALS_PER_READING)
        return false;
    account->user = user;
    return true;
}

/*
 * A tick in the kernel stands for a tick of system time. That is fair but noisy, so each such
 * sample also makes up half of the distance to the exact clock.
 */
struct cpu_charge cpu_account_tick(struct cpu_account *account, struct cpu_reading now,
                                   bool has_moved)
{
    int64_t tick = account->tick;
    struct cpu_charge charge = {.blocked = write_off_blocked(account, now), .in_kernel = true};
    int64_t ticked = take_system_ticks(account, now);
    int64_t missing = now.exact - account->charged;
    /*
     * The weights below lead the exact clock by two ticks at most. Any more comes from perf's
     * clock, which runs on while a hypervisor has the CPU.
     */
    account->ahead = MAX(account->ahead, -missing - 2 * tick);
    if (ticked <= 0)
        return charge;
    /* If the thread has not moved, the tick fell while perf's signal was delivered: that time has
     * a sample already. Otherwise one more tick is added, for the time after the thread's last. */
    int64_t fair = ticked == tick && !has_moved ? 0 : ticked + MIN(ticked, tick);
    int64_t weight = MIN((missing + fair) / 2, ticked + STRAY_TICKS_NEAR_PERF * tick);
    /* Whole periods store more compactly. */
    charge.nanoseconds = MAX((weight + account->period / 2) / account->period, 0) * account->period;
    account->charged += charge.nanoseconds;
    return charge;
}

/*
 * On a busy machine, each reading of a thread's CPU clock can end the thread's time slice. The wall
 * clock reads it so often that the thread may never be on the CPU at a tick.
 */
int64_t cpu_account_catch_up(struct cpu_account *account, int64_t exact, int64_t most)
{
    int64_t overdue = exact - account->charged - cpu_account_timer_period(account) - account->tick;
    if (overdue <= 0)
        return 0;
    int64_t weight = (MIN(overdue, most) / account->period + 1) * account->period;
    account->charged += weight;
    /* The timer will report this time as overruns. Perf keeps no such debt. */
    if (!account->has_perf)
        account->ahead += weight;
    return weight;
}
