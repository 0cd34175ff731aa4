/*
 * The one way in which a thread's real signal mask differs from the program's. Signal-safe.
 *
 * A program that blocks every signal does not mean ours in particular, so ours is *spared*: it
 * stays unblocked, and is reported as blocked. Such a mask is known by a *marker*, a signal that
 * no program blocks for its own sake. The marker is really blocked, so it is saved and restored
 * with the mask by siglongjmp, setcontext and the return from a handler, none of which we see.
 */
#ifndef LIBPROF_SIGNAL_PROGRAM_MASK_H
#define LIBPROF_SIGNAL_PROGRAM_MASK_H

#include "libprof/signal/threads/thread.h"

#define MARKER_BIT signal_bit(SIGSTKFLT)

/* These two do nothing by default. Only they are ever spared, or shared with the program. */
#define QUIET_SIGNALS (signal_bit(SIGURG) | signal_bit(SIGWINCH))

static inline signal_mask spareable_bit(void)
{
    return signal_bit(sampling_signal) & QUIET_SIGNALS;
}

/* The mask that the program believes this thread to have. `self` may be NULL. */
static inline signal_mask mask_as_seen(const struct thread *self, signal_mask real)
{
    return self && self->view.spared && real & MARKER_BIT ? real | spareable_bit() : real;
}

/* The mask to give the kernel when the program asks for `wanted`. */
static inline signal_mask mask_spare(struct thread *self, signal_mask wanted)
{
    if (!self || !(wanted & MARKER_BIT))
        return wanted;
    self->view.spared = wanted & spareable_bit();
    return wanted & ~spareable_bit();
}

#endif
