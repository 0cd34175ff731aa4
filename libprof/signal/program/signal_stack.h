/*
 * Gives the kernel a signal stack of ours for each thread, so that our handler spends none that the
 * program has sized for itself. The program's is noted, and deliver.c runs its handlers there.
 * Signal-safe. Each function acts on the calling thread, with every signal blocked.
 */
#ifndef LIBPROF_SIGNAL_PROGRAM_SIGNAL_STACK_H
#define LIBPROF_SIGNAL_PROGRAM_SIGNAL_STACK_H

#include "libprof/signal/threads/thread.h"

void signal_stack_lend(struct thread *self);
void signal_stack_take_back(struct thread *self);

/* Whether this stack, as the kernel reports it, is ours. `self` may be NULL. */
static inline bool signal_stack_is_ours(struct thread *self, const stack_t *stack)
{
    return self && stack->ss_sp == thread_signal_stack(self).ss_sp;
}

static inline bool signal_stack_holds(const stack_t *stack, uintptr_t address)
{
    return !(stack->ss_flags & SS_DISABLE) &&
           address - (uintptr_t)stack->ss_sp - 1 < stack->ss_size;
}

#endif
