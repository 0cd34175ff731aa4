/* The calls that block signals. See signal/program/mask.h. */
#include "libprof/next.h"
#include "libprof/sampling_signal.h"

typedef int mask_function(int how, const sigset_t *set, sigset_t *old);

static signal_mask apply(int how, signal_mask mask, signal_mask asked)
{
    return how == SIG_BLOCK ? mask | asked : how == SIG_UNBLOCK ? mask & ~asked : asked;
}

static int change_mask(mask_function *next, int how, const sigset_t *set, sigset_t *old)
{
    signal_mask asked = set ? mask_of(set) : 0;
    if (how != SIG_UNBLOCK)
        sampling_signal_yield(claims_of(asked));
    struct thread *self = current_thread;
    signal_mask ours = spareable_bit();
    if (!self || !ours || (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK))
        return next(how, set, old);
    how = set ? how : SIG_BLOCK;

    /* A signal that the call lets in is delivered before it returns, so the view changes first. */
    bool was_spared = self->view.spared;
    signal_mask given = how == SIG_UNBLOCK ? asked : mask_spare(self, asked);
    if (how == SIG_UNBLOCK && (asked & (ours | MARKER_BIT)) == ours)
        self->view.spared = false;
    sigset_t changed = set ? *set : (sigset_t){0}, own_old;
    mask_store(&changed, given);
    int result = next(how, &changed, old ?: &own_old);
    if (result)
        return result;

    signal_mask real = mask_of(old ?: &own_old);
    signal_mask seen = was_spared && real & MARKER_BIT ? real | ours : real;
    mask_store(old ?: &own_old, seen);
    signal_mask wanted = apply(how, seen, asked);
    if (mask_spare(self, wanted) & ~apply(how, real, given) & ours)
        mask_change(SIG_BLOCK, ours);
    return 0;
}

WRAPPER(int, sigprocmask, int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(NEXT(sigprocmask), how, set, old);
}

WRAPPER(int, pthread_sigmask, int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(NEXT(pthread_sigmask), how, set, old);
}
