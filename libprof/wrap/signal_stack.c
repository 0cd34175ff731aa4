#include "libprof/wrap/signal_stack.h"

#include "libprof/wrap/next.h"

static bool is_lent(struct thread *self, const stack_t *stack)
{
    return !(stack->ss_flags & SS_DISABLE) && stack->ss_sp == thread_signal_stack(self).ss_sp;
}

void signal_stack_lend(struct thread *self, bool newborn)
{
    stack_t ours = thread_signal_stack(self), present;
    if (KERNEL(sigaltstack, newborn ? &ours : NULL, &present) || is_lent(self, &present))
        return;
    bool unfit = signal_stack_unfit(&present);
    if (unfit)
        self->program_stack = present;
    if (unfit != newborn)
        KERNEL(sigaltstack, unfit ? &ours : &present, NULL);
}

void signal_stack_take_back(struct thread *self)
{
    stack_t none = {.ss_flags = SS_DISABLE}, present;
    if (KERNEL(sigaltstack, &none, &present))
        return;
    const stack_t *programs = is_lent(self, &present) ? &self->program_stack : &present;
    if (!(programs->ss_flags & SS_DISABLE))
        KERNEL(sigaltstack, programs, NULL);
}

WRAPPER(int, sigaltstack, const stack_t *stack, stack_t *old)
{
    struct thread *self = current_thread;
    if (!self)
        return NEXT(sigaltstack)(stack, old);
    /* No sample may land on a stack that is too small, in the moment before we replace it. */
    signal_mask before = mask_change(SIG_BLOCK, borrowed_signals);
    stack_t present;
    int result = NEXT(sigaltstack)(stack, &present);
    if (!result && old) {
        *old = is_lent(self, &present) ? self->program_stack : present;
        if (!(old->ss_flags & SS_DISABLE))
            old->ss_flags |= present.ss_flags & SS_ONSTACK;
    }
    if (!result && stack && in_own_process()) {
        BEGIN_SECTION;
        signal_stack_lend(self, false);
    }
    mask_change(SIG_SETMASK, before);
    return result;
}
