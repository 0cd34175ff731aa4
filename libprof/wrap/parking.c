#include "libprof/wrap/parking.h"

static void park_in_section(const char *call)
{
    lock(&current_thread->locked);
    current_thread->wall.call = call;
    thread_start_clocks(current_thread, false);
    if (sampler.running)
        wall_clock_park_here(current_thread, call);
    unlock(&current_thread->locked);
}

static void resume_in_section(void)
{
    lock(&current_thread->locked);
    wall_clock_resume(current_thread);
    unlock(&current_thread->locked);
}

bool park_thread(const char *call)
{
    if (!in_own_process())
        return false;
    BEGIN_SECTION;
    park_in_section(call);
    return true;
}

void resume_thread(void)
{
    BEGIN_SECTION;
    resume_in_section();
}

signal_mask park_begin(const char *call)
{
    if (!wall_clock_runs_here() || !in_own_process())
        return 0;
    BEGIN_SECTION;
    signal_mask blocked = sampler.wall_signal & ~section.mask;
    if (blocked)
        park_in_section(call);
    section.mask |= blocked;
    return blocked;
}

void park_end(const signal_mask *blocked)
{
    if (!*blocked)
        return;
    struct section section = section_begin();
    resume_in_section();
    section.mask &= ~*blocked;
    /* A sample of the CPU time that the call took comes now. */
    section_end(&section);
    current_thread->wall.call = NULL;
}

bool park_between_slices(void)
{
    BEGIN_SECTION;
    lock(&current_thread->locked);
    wall_clock_settle(current_thread);
    unlock(&current_thread->locked);
    signal_mask pending = 0;
    KERNEL(rt_sigpending, &pending, sizeof pending);
    for (pending &= ~section.mask; pending; pending &= pending - 1) {
        struct sigaction action = {0};
        NEXT(sigaction)(__builtin_ctzll(pending) + 1, NULL, &action);
        if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) {
            section.saved_errno = EINTR;
            return false;
        }
    }
    return true;
}
