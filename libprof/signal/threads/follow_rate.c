#include "libprof/signal/threads/follow_rate.h"

#include "libprof/signal/run/rate.h"
#include "libprof/signal/run/run.h"
#include "libprof/signal/run/state.h"

/* Some thread's clocks may still have an earlier period. */
static _Atomic bool some_are_behind;

static void set_clocks(struct thread *thread)
{
    if (!is_sampling())
        return;
    if (thread->cpu.timer.exists && thread->cpu.account.period != settings.period) {
        cpu_clock_stop(&thread->cpu);
        cpu_clock_start(&thread->cpu, thread_target(thread), false);
    }
    wall_clock_set_period(&thread->wall, settings.period);
}

void follow_rate(struct thread *self)
{
    struct shared_requests *requests = sharing_requests();
    if (requests)
        rate_take_requests(requests);
    if (rate_update()) {
        some_are_behind = true;
        sharing_publish_counters();
        if (requests)
            requests->not_sampling = run_is_paused();
    }
    if (!some_are_behind || !atomic_exchange(&some_are_behind, false))
        return;
    FOR_EACH_SLOT (thread) {
        if (thread == self) {
            set_clocks(thread);
        } else if (try_lock(&thread->locked)) {
            set_clocks(thread);
            unlock(&thread->locked);
        } else {
            some_are_behind = true;
        }
    }
}
