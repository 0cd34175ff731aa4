#include "libprof/signal/clocks/wall_clock.h"

#include "libprof/signal/run/run.h"

static void arm(const struct wall_clock *clock)
{
    /* Expiries stay at the ends of periods, whose phase is random. */
    int64_t first = clock->interval - clock->account.period +
                    wall_account_to_period_end(&clock->account, clock_read(CLOCK_MONOTONIC));
    timer_arm(&clock->timer, clock->interval ? first : 0, clock->interval);
}

static void open_timer(struct wall_clock *clock, struct timer_target target)
{
    if (timer_open(&clock->timer, target, CLOCK_MONOTONIC, SOURCE_WALL_TIMER))
        arm(clock);
}

void wall_clock_start(struct wall_clock *clock, struct timer_target target, struct wall_reading now)
{
    clock->interval = settings.period;
    clock->account = wall_account_open(settings.period, now, random_bits());
    open_timer(clock, target);
}

void wall_clock_set_interval(struct wall_clock *clock, int64_t interval)
{
    if (clock->interval == interval || !clock->timer.exists)
        return;
    clock->interval = interval;
    arm(clock);
}

void wall_clock_set_period(struct wall_clock *clock, int64_t period)
{
    if (clock->account.period == period || !clock->timer.exists)
        return;
    clock->account.period = period;
    clock->interval = clock->interval ? period : 0;
    arm(clock);
}

void wall_clock_change_signal(struct wall_clock *clock, struct timer_target target)
{
    if (!clock->timer.exists)
        return;
    timer_close(&clock->timer);
    open_timer(clock, target);
}
