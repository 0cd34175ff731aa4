#include "libprof/wrap/masks.h"

#include "libprof/wrap/next.h"

typedef int mask_function(int how, const sigset_t *set, sigset_t *old);

signal_mask mask_as_wished(signal_mask real_mask)
{
    return real_mask | (current_thread ? wish_given(&current_thread->wish, real_mask) : 0);
}

static void wish_for(struct mask_wish *wish, signal_mask real_mask, signal_mask wanted)
{
    /* A wish that goes on takes no new witnesses, which a handler's return might unblock. */
    signal_mask candidates = wish_given(wish, real_mask) ? wish->witnesses : BLOCKABLE_SIGNALS;
    signal_mask borrowed = borrowed_signals;
    *wish = (struct mask_wish){wanted & borrowed, wanted & candidates & ~borrowed};
}

signal_mask mask_take_over(struct thread *self, signal_mask real_mask)
{
    wish_for(&self->wish, real_mask, mask_as_wished(real_mask));
    return real_mask & ~borrowed_signals;
}

static int change_mask(mask_function *next, int how, const sigset_t *set, sigset_t *old)
{
    struct thread *self = current_thread;
    signal_mask asked = set ? mask_of(set) : 0;
    if (!set)
        how = SIG_BLOCK;
    bool valid = how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK;
    if (!self || !valid || !((asked | self->wish.blocked) & borrowed_signals) || !in_own_process())
        return next(how, set, old);

    signal_mask real = mask_change(SIG_BLOCK, ALL_SIGNALS);
    signal_mask before = mask_as_wished(real);
    signal_mask wanted = how == SIG_BLOCK     ? before | asked
                         : how == SIG_UNBLOCK ? before & ~asked
                                              : asked;
    /* The kernel blocks a signal while its handler runs. That is no wish, and ends unseen. */
    wish_for(&self->wish, real, wanted & ~(real & borrowed_signals & ~self->wish.blocked));
    /* What is really blocked has a reason: a handler runs, or the program's own is pending. */
    sigset_t given = {0};
    mask_store(&given, wanted & (real | ~borrowed_signals));
    int result = next(SIG_SETMASK, &given, NULL);
    if (old)
        mask_store(old, before);
    return result;
}

WRAPPER(int, sigprocmask, int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(NEXT(sigprocmask), how, set, old);
}

WRAPPER(int, pthread_sigmask, int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(NEXT(pthread_sigmask), how, set, old);
}
