#include "libprof/section.h"

#include "libprof/signal/threads/thread.h"

/* The largest page size of any kernel, so that whole pages can be wiped. */
#define WIPED_SIZE PAGE_BYTES_MAX

#define CLOSING_PATIENCE (5 * LOCK_PATIENCE)

/*
 * The kernel zeroes this memory in every child that gets a copy of ours. Comparing pids would not
 * detect every such child: in a new pid namespace, it can have the same pid as its parent.
 */
static _Alignas(WIPED_SIZE) union {
    struct {
        pid_t pid;
        _Atomic unsigned sections;
        _Atomic unsigned closers; /* threads between sections_close and sections_closed */
        _Atomic unsigned waiters; /* threads that wait for those */
    };
    char whole[WIPED_SIZE];
} own;

static bool was_claimed;

static bool is_inside(void)
{
    return current_thread && current_thread->in_section;
}

static void set_inside(bool inside)
{
    if (current_thread)
        current_thread->in_section = inside;
}

/* Gives up in the end, since a long jump out of a handler can leave a count behind. */
static void await_count(const _Atomic unsigned *count, unsigned most, int64_t patience)
{
    if (*count <= most)
        return;
    int64_t deadline = clock_read(CLOCK_MONOTONIC) + patience;
    while (*count > most && clock_read(CLOCK_MONOTONIC) < deadline)
        pause_briefly();
}

void sections_await_closing(void)
{
    if (!own.closers || is_inside())
        return;
    own.waiters++;
    await_count(&own.closers, 0, CLOSING_PATIENCE);
    own.waiters--;
}

struct section section_begin(void)
{
    /* We count up and then read the state; sections_close changes the state and then counts. */
    own.sections++;
    if (is_dormant() || is_inside() || in_dormant_vfork_child() || !own.pid ||
        KERNEL(getpid) != own.pid) {
        own.sections--;
        sections_await_closing();
        return (struct section){.entered = false};
    }
    struct section section = {true, mask_change(SIG_BLOCK, ALL_SIGNALS), errno};
    set_inside(true);
    return section;
}

void section_end(const struct section *section)
{
    if (!section->entered)
        return;
    set_inside(false);
    /* Counted down first, since a handler that runs at the unblocking may never return. */
    own.sections--;
    mask_change(SIG_SETMASK, section->mask);
    errno = section->saved_errno;
}

enum state sections_close(void)
{
    own.closers++;
    enum state before = state_go_dormant();
    if (before == STATE_DORMANT)
        own.closers--;
    else
        await_count(&own.sections, 1, LOCK_PATIENCE);
    return before;
}

void sections_closed(void)
{
    own.closers--;
    /* The waiters make system calls, which the caller may be about to forbid to every thread. */
    await_count(&own.waiters, 0, LOCK_PATIENCE);
}

bool vfork_child_go_dormant(void)
{
    if (!current_thread || !own.pid || KERNEL(getpid) == own.pid)
        return false;
    current_thread->vfork_child_is_dormant = true;
    /* The kernel clears this word when the child execs or exits, before the parent goes on. */
    KERNEL(set_tid_address, &current_thread->vfork_child_is_dormant);
    return true;
}

bool in_dormant_vfork_child(void)
{
    return current_thread && current_thread->vfork_child_is_dormant;
}

void own_process_claim(void)
{
    if (!was_claimed)
        KERNEL(madvise, &own, sizeof own, MADV_WIPEONFORK);
    was_claimed = true;
    own.pid = KERNEL(getpid);
    own.sections = own.closers = own.waiters = 0;
}

bool in_bare_clone(void)
{
    return was_claimed && !own.pid;
}
