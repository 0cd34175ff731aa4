#include "libprof/wrap/wait.h"

#include "libprof/wrap/masks.h"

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

int wait_out(struct wait *wait)
{
    struct wall_clock *wall = &current_thread->wall;
    int saved_errno = errno;
    int64_t deadline = deadline_after(wait->timeout);
    sigset_t mask = wait->mask ? *wait->mask : (sigset_t){0};
    signal_mask before = mask_change(SIG_BLOCK, BLOCKABLE_SIGNALS);
    if (!wait->mask)
        mask_store(&mask, mask_as_wished(before));
    bool parked = mask_of(&mask) & sampler.wall_signal && park_thread(wait->name);
    int result;
    do {
        errno = saved_errno;
        wait->left = time_until(deadline);
        wall->cut_wait_short = false;
        wall->call = wait->name;
        result = wait->attempt(wait->arguments, wait->timeout ? &wait->left : NULL, &mask);
    } while (result < 0 && errno == EINTR && wall->cut_wait_short);
    wall->cut_wait_short = false;
    wait->left = time_until(deadline);
    if (parked)
        resume_thread();
    mask_change(SIG_SETMASK, before);
    wall->call = NULL;
    return result;
}
