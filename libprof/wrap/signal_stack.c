/* Shows the program the signal stack that it asked for, while the kernel has ours. */
#include "libprof/wrap/by_number.h"

#include "libprof/next.h"
#include "libprof/section.h"
#include "libprof/signal/program/signal_stack.h"

/*
 * Passes the program's stack to the kernel, which validates it. Ours is put back before any signal
 * can arrive.
 */
static int change_and_lend(struct thread *self, const stack_t *stack, stack_t *old)
{
    struct section section = section_begin();
    int result = NEXT(sigaltstack)(stack, old);
    section.saved_errno = errno;
    if (!result && section.entered)
        signal_stack_lend(self);
    section_end(&section);
    return result;
}

WRAPPER(int, sigaltstack, const stack_t *stack, stack_t *old)
{
    struct thread *self = current_thread;
    if (!self)
        return NEXT(sigaltstack)(stack, old);
    stack_t programs = self->view.stack;
    bool is_on_it = signal_stack_holds(&programs, (uintptr_t)__builtin_frame_address(0));
    if (stack && is_on_it && !is_dormant()) {
        errno = EPERM;
        return -1;
    }
    int result = stack ? change_and_lend(self, stack, old) : NEXT(sigaltstack)(NULL, old);
    if (!result && old && signal_stack_is_ours(self, old)) {
        bool is_on_ours = old->ss_flags & SS_ONSTACK && !(programs.ss_flags & SS_DISABLE);
        *old = programs;
        old->ss_flags |= is_on_it || is_on_ours ? SS_ONSTACK : 0;
    }
    return result;
}
