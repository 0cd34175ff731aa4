#include "libprof/signal/program/signal_stack.h"

#include "libprof/signal/os/machine.h"
#include "libprof/signal/run/state.h"

/* More than the handler's deepest chain of calls, which a test measures. */
#define HANDLER_STACK_NEED (5u << 10)

#define SS_AUTODISARM (1u << 31) /* libc's headers lack it */

/*
 * Whether the kernel keeps the program's stack, which our handler then shares. With no wrappers we
 * cannot move the program's handlers back to it, and we do not imitate SS_AUTODISARM.
 */
static bool must_stay(const stack_t *stack)
{
    return !(stack->ss_flags & SS_DISABLE) &&
           stack->ss_size >= machine.signal_frame_size + HANDLER_STACK_NEED &&
           (!wrappers_are_reached || stack->ss_flags & SS_AUTODISARM);
}

void signal_stack_lend(struct thread *self)
{
    stack_t ours = thread_signal_stack(self), present;
    if (KERNEL(sigaltstack, &ours, &present) || signal_stack_is_ours(self, &present))
        return;
    if (must_stay(&present))
        KERNEL(sigaltstack, &present, NULL);
    else
        self->view.stack = present;
}

void signal_stack_take_back(struct thread *self)
{
    stack_t none = {.ss_flags = SS_DISABLE}, present;
    if (KERNEL(sigaltstack, &none, &present))
        return;
    const stack_t *programs = signal_stack_is_ours(self, &present) ? &self->view.stack : &present;
    if (!(programs->ss_flags & SS_DISABLE))
        KERNEL(sigaltstack, programs, NULL);
}
