#include "libprof/wrap/wait.h"

#include "libprof/wrap/masks.h"

#include <pthread.h>

#define CENTURY_SECONDS (INT64_C(100) * 365 * 24 * 3600)

int64_t deadline_after(const struct timespec *timeout)
{
    if (!timeout)
        return NO_DEADLINE;
    return clock_read(CLOCK_MONOTONIC) + SMALLER(timeout->tv_sec, CENTURY_SECONDS) * SECOND +
           timeout->tv_nsec;
}

struct timespec time_until(int64_t deadline)
{
    int64_t left = deadline - clock_read(CLOCK_MONOTONIC);
    return timespec_of(LARGER(left, 0));
}

bool wait_needs_care(const struct timespec *timeout, const sigset_t *mask)
{
    /* A mask may let in a signal that the thread believes it has blocked. */
    return current_thread && (sampler.wall_signal || (mask && current_thread->wish.blocked)) &&
           timeout_is_valid(timeout);
}

/*
 * Since Linux 6.13 a signal is dropped on delivery if its timer has been set since, as our handler
 * may have done. It would still end epoll_wait, with no handler to tell whose it was.
 */
static void flush_stale_signal(const sigset_t *mask)
{
    mask_change(SIG_UNBLOCK, sampler.wall_signal & ~mask_of(mask));
    mask_change(SIG_BLOCK, BLOCKABLE_SIGNALS);
}

int wait_out(struct wait *wait)
{
    struct wall_clock *wall = &current_thread->wall;
    int saved_errno = errno;
    int64_t deadline = deadline_after(wait->timeout);
    sigset_t mask = wait->mask ? *wait->mask : (sigset_t){0};
    /* Or else the cleanup handlers of a cancelled thread would run with every signal blocked. */
    pthread_testcancel();
    signal_mask before = mask_change(SIG_BLOCK, BLOCKABLE_SIGNALS);
    if (!wait->mask)
        mask_store(&mask, mask_as_wished(before));
    bool needs_parking =
        sampler.wall_signal && (mask_of(&mask) & sampler.wall_signal || !wall->timer.exists);
    bool parked = needs_parking && park_thread(wait->name);
    int result;
    for (;; flush_stale_signal(&mask)) {
        errno = saved_errno;
        wait->left = time_until(deadline);
        wall->cut_wait_short = false;
        wall->call = wait->name;
        result = wait->attempt(wait->arguments, wait->timeout ? &wait->left : NULL, &mask);
        if (result >= 0 || errno != EINTR || !wall->cut_wait_short)
            break;
    }
    wall->cut_wait_short = false;
    wait->left = time_until(deadline);
    if (parked)
        resume_thread();
    mask_change(SIG_SETMASK, before);
    wall->call = NULL;
    return result;
}
