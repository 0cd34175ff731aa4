#include "libprof/sampling_signal.h"

#include "libprof/actions.h"
#include "libprof/next.h"
#include "libprof/signal/threads/thread_clocks.h"

static _Atomic signal_mask claimed;
static int preferred;

static bool is_free(int number)
{
    struct sigaction action;
    return !(claimed & signal_bit(number)) && !action_read(number, &action) &&
           action.sa_handler == SIG_DFL;
}

/*
 * We cannot change another thread's mask, so a signal that is spared there (see mask.h) must stay
 * ours.
 */
static bool is_spared_elsewhere(void)
{
    FOR_EACH_SLOT (thread) {
        if (thread != current_thread && thread->view.spared)
            return true;
    }
    return false;
}

static int choose(void)
{
    if (spareable_bit() && is_spared_elsewhere())
        return sampling_signal;
    if (preferred && is_free(preferred))
        return preferred;
    return is_free(SIGURG) ? SIGURG : SIGWINCH;
}

static void hand_back(int number, bool may_be_pending)
{
    struct sigaction programs;
    if (!number || action_read(number, &programs))
        return;
    /* Ignoring a signal discards it wherever it is pending, in every thread. */
    if (may_be_pending)
        NEXT(sigaction)(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    action_write(number, &programs);
}

static void move_to(int number, bool clocks_have_run, struct section *section)
{
    signal_mask seen = mask_as_seen(current_thread, section->mask);
    int before = atomic_exchange(&sampling_signal, number);
    if (number != before) {
        if (number)
            action_refresh(number);
        if (clocks_have_run)
            threads_visit(thread_change_signal, NO_DEADLINE);
        hand_back(before, clocks_have_run);
    }
    section->mask = wrappers_are_reached ? mask_spare(current_thread, seen) : seen;
}

static void choose_again(bool clocks_have_run, struct section *section)
{
    lock(&actions_lock);
    claimed |= claims_of(section->mask);
    move_to(choose(), clocks_have_run, section);
    unlock(&actions_lock);
}

static void await_move(void)
{
    ENTER_SECTION();
    if (lock_by(&actions_lock, clock_read(CLOCK_MONOTONIC) + LOCK_PATIENCE))
        unlock(&actions_lock);
}

void sampling_signal_yield(signal_mask signals)
{
    if (signals & ~claimed)
        claimed |= signals;
    /* Another thread may be half way through a move, with clocks that still raise the old signal.
     */
    if (signals && actions_lock)
        await_move();
    int held = sampling_signal;
    bool is_last_resort = held == SIGWINCH && claimed & signal_bit(SIGURG);
    if (!(signals & signal_bit(held)) || is_last_resort)
        return;
    ENTER_SECTION();
    choose_again(true, &section);
}

void sampling_signal_take(int wanted, struct section *section)
{
    /* With no wrappers we would not see the program reset SIGPROF. */
    preferred = wanted ?: wrappers_are_reached ? SIGPROF : 0;
    int before = sampling_signal;
    choose_again(before != 0, section);
    if (wrappers_are_reached)
        return;
    /* With no wrappers, the program may have replaced our handler or blocked our signal unseen. */
    lock(&actions_lock);
    if (before == sampling_signal)
        action_refresh(before);
    unlock(&actions_lock);
    sampling_signal_enter(section);
}

void sampling_signal_enter(struct section *section)
{
    signal_mask ours = signal_bit(sampling_signal);
    if (!wrappers_are_reached)
        section->mask &= ~ours;
    else if (section->mask & ours)
        choose_again(true, section);
}

void sampling_signal_after_fork(struct section *section)
{
    unlock(&actions_lock);
    claimed |= FATAL_SIGNALS;
    if (signal_bit(sampling_signal) & FATAL_SIGNALS)
        choose_again(false, section);
    else if (sampling_signal)
        action_refresh(sampling_signal); /* another thread may have been half way to it */
}

void sampling_signal_release(bool clocks_have_run, struct section *section)
{
    lock(&actions_lock);
    move_to(0, clocks_have_run, section);
    unlock(&actions_lock);
}
