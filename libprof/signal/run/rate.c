#include "libprof/signal/run/rate.h"

#include "format/query.h"
#include "libprof/signal/os/kernel.h"
#include "libprof/signal/os/lock.h"
#include "libprof/signal/run/run.h"

/* libprof has no thread, so a paused process needs its clocks to learn that it should resume. */
#define PAUSED_PERIOD        (100 * MILLISECOND)
#define PERIOD_BEFORE_WINDOW (10 * MILLISECOND)

static _Atomic bool pause_requested;
static _Atomic bool update_lock;

void rate_reset(void)
{
    process_description.frequency = settings.frequency;
    pause_requested = false;
}

void rate_begin_run(void)
{
    unlock(&update_lock);
    rate_update();
}

void rate_put_requests(struct shared_requests *requests)
{
    requests->paused = pause_requested;
    requests->not_sampling = run_is_paused();
    requests->frequency = process_description.frequency;
}

void rate_take_requests(const struct shared_requests *requests)
{
    uint32_t wanted = requests->frequency;
    bool paused = requests->paused;
    if (wanted < 1 || wanted > CONTROL_FREQUENCY_MAX)
        return;
    /* Every thread comes here at every sample, so nothing is written unless it has changed. */
    if (wanted != process_description.frequency)
        process_description.frequency = wanted;
    if (paused != pause_requested)
        pause_requested = paused;
}

/* 0 if the run should be sampled. */
static int64_t paused_period(void)
{
    uint64_t now = settings.window_from || settings.window_until ? record_time() : 0;
    if (now < settings.window_from)
        return PERIOD_BEFORE_WINDOW;
    bool is_over = settings.window_until && now >= settings.window_until;
    return is_over || pause_requested ? PAUSED_PERIOD : 0;
}

bool rate_update(void)
{
    int64_t paused = paused_period(), period = paused ?: SECOND / process_description.frequency;
    if ((period == settings.period && !paused == !run_is_paused()) || !try_lock(&update_lock))
        return false;
    settings.period = period;
    run_set_paused(paused);
    unlock(&update_lock);
    return true;
}
