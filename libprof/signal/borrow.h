/*
 * The signals that we have borrowed, and what the program wants of them. The kernel always has our
 * handler and has them unblocked; the program's wishes are kept here and honoured for every signal
 * that is not from our clocks. Signal-safe.
 */
#ifndef LIBPROF_SIGNAL_BORROW_H
#define LIBPROF_SIGNAL_BORROW_H

#include "libprof/signal/os/kernel.h"

#include <stdatomic.h>
#include <ucontext.h>

extern _Atomic signal_mask borrowed_signals;

/*
 * Which borrowed signals a thread believes it has blocked. siglongjmp, setcontext and the return
 * from a handler restore a mask unseen, so the wish holds only while the signals that were
 * blocked along with it, its witnesses, still are.
 */
struct mask_wish {
    signal_mask blocked;
    signal_mask witnesses;
};

static inline signal_mask wish_given(const struct mask_wish *wish, signal_mask real_mask)
{
    return wish->witnesses & ~real_mask ? 0 : wish->blocked & borrowed_signals;
}

/* Like sigaction, on the program's action. Every signal must be blocked. */
void program_action_swap(int number, const struct sigaction *action, struct sigaction *old);

/* In the child of a fork, where a thread that is gone may have been swapping. */
void program_actions_unlock(void);

/*
 * Does with a signal that is not ours what the kernel would have done. It may not return, if our
 * handler was called `from_kernel` and not by another library's.
 */
void pass_to_program(siginfo_t *info, ucontext_t *context, bool from_kernel);

/* Takes what our clocks have left pending off the queue. These signals must be blocked. */
void signals_discard_ours(signal_mask signals);

#endif
