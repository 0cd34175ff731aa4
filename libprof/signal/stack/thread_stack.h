/*
 * What a thread has learnt of its own stack, so that most walks probe nothing. Signal-safe.
 * Any other stack, such as a coroutine's, can be unmapped between samples, and is never learnt.
 */
#ifndef LIBPROF_SIGNAL_THREAD_STACK_H
#define LIBPROF_SIGNAL_THREAD_STACK_H

#include "libprof/signal/stack/readable.h"

/* Whether the main thread's stack has no room for a caller above this stack pointer. */
bool stack_is_at_process_entry(uintptr_t sp);

/* Learns from a walk that began at `leaf_sp` and ended at this outermost frame. */
void thread_stack_learn(struct readable *stack, uintptr_t leaf_sp, const struct registers *root);

/* The part that is in use above `sp`. Runtimes put guard pages in the rest. */
static inline struct readable thread_stack_above(struct readable stack, uintptr_t sp)
{
    if (!readable_covers(stack, sp, 1))
        return (struct readable){0, 0};
    return (struct readable){sp & -PAGE_BYTES, stack.end};
}

#endif
