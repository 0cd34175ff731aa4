#include "libprof/signal/stack/thread_stack.h"

#include "libprof/signal/modules/resident.h"

#define ENTRY_FRAME_SIZE_MAX 32 /* _start aligns the stack and pushes two words */
#define PAGES_LEARNT_AT_ONCE 32

/* The stack pointer that the process began with. */
extern void *__libc_stack_end;

bool stack_is_at_process_entry(uintptr_t sp)
{
    return (uintptr_t)__libc_stack_end + WORD_SIZE - sp <= WORD_SIZE + ENTRY_FRAME_SIZE_MAX;
}

/* Other threads begin in libc's clone. */
static bool is_thread_root(uintptr_t pc, uintptr_t sp)
{
    return stack_is_at_process_entry(sp) ||
           (resident_holds(RESIDENT_LIBC, pc) && pc != residents.context_exit);
}

void thread_stack_learn(struct readable *stack, uintptr_t leaf_sp, const struct registers *root)
{
    uintptr_t root_sp = root->value[REGISTER_SP];
    if (!stack->end && is_thread_root(root->value[REGISTER_PC], root_sp))
        readable_extend(stack, root_sp - WORD_SIZE, WORD_SIZE);
    if (!readable_covers(*stack, root_sp - WORD_SIZE, WORD_SIZE))
        return;
    /* If the leaf was on another stack, the gap below this one ends the search. */
    for (int count = 0; count < PAGES_LEARNT_AT_ONCE && leaf_sp < stack->start; count++)
        if (!readable_extend(stack, stack->start - PAGE_BYTES, PAGE_BYTES))
            break;
}
