#include "libprof/signal/threads/thread_clocks.h"

#include "libprof/signal/run/state.h"
#include "libprof/signal/threads/waiting.h"

void thread_start_clocks(struct thread *thread, bool newborn)
{
    if (!is_sampling() || !thread->tid)
        return;
    cpu_clock_start(&thread->cpu, thread_target(thread), newborn);
    /* Another thread may be in a wait that we could not resume, so it starts its own wall timer. */
    if (settings.wall && (thread == current_thread || !wrappers_are_reached))
        waiting_start(thread);
}

void thread_stop_clocks(struct thread *thread)
{
    waiting_stop(thread);
    cpu_clock_stop(&thread->cpu);
}

void thread_change_signal(struct thread *thread)
{
    if (thread->cpu.timer.exists) {
        cpu_clock_stop(&thread->cpu);
        cpu_clock_start(&thread->cpu, thread_target(thread), false);
    }
    /* The old timer's last signal may end a wait and then be discarded, with no handler to tell. */
    thread->call.interruptions += thread->wall.timer.exists;
    wall_clock_change_signal(&thread->wall, thread_target(thread));
}
