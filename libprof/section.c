#include "libprof/section.h"

struct section section_begin(void)
{
    int saved_errno = errno;
    return (struct section){mask_change(SIG_BLOCK, ALL_SIGNALS), saved_errno};
}

void section_end(const struct section *section)
{
    mask_change(SIG_SETMASK, section->mask);
    errno = section->saved_errno;
}

bool lock_by(_Atomic bool *wanted, int64_t deadline)
{
    while (!try_lock(wanted)) {
        if (clock_read(CLOCK_MONOTONIC) > deadline)
            return false;
        /* Spinning or yielding would starve a holder of lower real-time priority. */
        KERNEL(nanosleep, &(struct timespec){0, 10 * MICROSECOND}, NULL);
    }
    return true;
}

/* A child in a new pid namespace can have its parent's pid, but gets this page as zeros. */
static _Alignas(PAGE_BYTES) bool claimed[PAGE_BYTES];

void own_process_claim(void)
{
    if (!sampler.pid)
        KERNEL(madvise, claimed, sizeof claimed, MADV_WIPEONFORK);
    sampler.pid = KERNEL(getpid);
    claimed[0] = true;
}

bool in_own_process(void)
{
    return claimed[0] && KERNEL(getpid) == sampler.pid;
}
