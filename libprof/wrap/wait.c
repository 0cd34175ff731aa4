#include "libprof/wrap/wait.h"

#include "libprof/signal/modules/readable.h"

#define CENTURY_SECONDS (INT64_C(100) * 365 * 24 * 3600)

static void announce(struct wait *wait, struct wrapped_call *call)
{
    wait->interruptions = call->interruptions;
    call->mask_holder = &wait->mask;
    call->mask = wait->mask;
    call->name = wait->name;
}

static bool blocks_ours(const sigset_t *mask)
{
    return mask && memory_is_readable((uintptr_t)mask, sizeof(signal_mask)) &&
           mask_of(mask) & signal_bit(sampling_signal);
}

void wait_begin(struct wait *wait, const char *name, const sigset_t *mask)
{
    struct thread *self = current_thread;
    *wait = (struct wait){
        /*
         * With a name set, a handler would restart our timer. In the child of a bare clone, that
         * timer's id may by now belong to a timer of the program's.
         */
        .name = in_bare_clone() ? NULL : name,
        .mask = mask,
        .start = clock_read(CLOCK_MONOTONIC),
        .handlers = self->call.handlers,
        .saved_errno = errno,
    };
    /*
     * The thread records its own stack if no signal will come to do so: it has no timer yet, a long
     * jump out of another wrapper left its timer stopped, or the call blocks our signal.
     */
    if (wall_clock_runs_here() && (!self->wall.timer.exists ||
                                   self->waiting.parking == PARKED_IN_WRAPPER || blocks_ours(mask)))
        wait->is_parked = park_begin(name);
    announce(wait, &self->call);
}

bool wait_resumes(struct wait *wait, int error)
{
    struct wrapped_call *call = &current_thread->call;
    if (error != EINTR || call->interruptions == wait->interruptions)
        return false;
    /* From here on, a handler of the program's makes our signal come again. See deliver.c. */
    announce(wait, call);
    if (call->handlers != wait->handlers)
        return false;
    errno = wait->saved_errno;
    return wait->is_resumed = true;
}

void wait_end(struct wait *wait)
{
    struct thread *self = current_thread;
    self->call.mask = NULL;
    /* After a long wait the timer is slow or stopped. */
    bool is_slow = wall_clock_runs_here() && self->waiting.since &&
                   (self->waiting.parking || self->wall.interval != settings.period);
    park_end(&(bool){wait->is_parked || is_slow});
    self->call.name = NULL;
}

const struct timespec *wait_time_left(struct wait *wait, const struct timespec *timeout)
{
    if (!wait->is_resumed || !timeout)
        return timeout;
    int64_t left = SMALLER(timeout->tv_sec, CENTURY_SECONDS) * SECOND + timeout->tv_nsec -
                   (clock_read(CLOCK_MONOTONIC) - wait->start);
    wait->left = timespec_of(LARGER(left, 0));
    return &wait->left;
}

int wait_milliseconds_left(struct wait *wait, int milliseconds)
{
    if (milliseconds < 0)
        return milliseconds;
    struct timespec timeout = timespec_of(milliseconds * MILLISECOND);
    return (int)((nanoseconds_of(*wait_time_left(wait, &timeout)) + MILLISECOND - 1) / MILLISECOND);
}
