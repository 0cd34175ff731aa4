#include "libprof/section.h"

/* The largest page size of any kernel, so that whole pages can be wiped. */
#define WIPED_SIZE PAGE_BYTES_MAX

/* A child in a new pid namespace can have its parent's pid, but gets this memory as zeros. */
static _Alignas(WIPED_SIZE) union {
    struct {
        pid_t pid;
        _Atomic unsigned sections;
    };
    char whole[WIPED_SIZE];
} own;

static bool was_claimed;

struct section section_begin(void)
{
    /* We count up and then read the state; standing down changes the state and then counts. */
    own.sections++;
    if (is_dormant() || !own.pid || KERNEL(getpid) != own.pid) {
        own.sections--;
        return (struct section){.entered = false};
    }
    return (struct section){true, mask_change(SIG_BLOCK, ALL_SIGNALS), errno};
}

void section_end(const struct section *section)
{
    if (!section->entered)
        return;
    /* Counted down first, since a handler that runs at the unblocking may never return. */
    own.sections--;
    mask_change(SIG_SETMASK, section->mask);
    errno = section->saved_errno;
}

void sections_drain(int64_t deadline)
{
    while (own.sections > 1 && clock_read(CLOCK_MONOTONIC) < deadline)
        pause_briefly();
}

void own_process_claim(void)
{
    if (!was_claimed)
        KERNEL(madvise, &own, sizeof own, MADV_WIPEONFORK);
    was_claimed = true;
    own.pid = KERNEL(getpid);
    own.sections = 0;
}

bool in_bare_clone(void)
{
    return was_claimed && !own.pid;
}
