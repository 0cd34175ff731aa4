#include "libprof/wrap/parking.h"

#include "libprof/signal/threads/thread_clocks.h"
#include "libprof/signal/threads/waiting.h"

bool park_begin(const char *call)
{
    if (!wall_clock_runs_here())
        return false;
    ENTER_SECTION(false);
    struct thread *self = current_thread;
    lock(&self->locked);
    thread_start_clocks(self, false);
    bool parked = is_sampling() && waiting_park_here(self, call);
    if (parked)
        self->call.name = call;
    unlock(&self->locked);
    return parked;
}

static void resume(struct thread *self)
{
    ENTER_SECTION();
    lock(&self->locked);
    if (is_sampling())
        waiting_resume(self);
    unlock(&self->locked);
}

void park_end(const bool *parked)
{
    if (!*parked)
        return;
    resume(current_thread);
    current_thread->call.name = NULL;
}
