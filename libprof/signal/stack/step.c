#include "libprof/signal/stack/step.h"

#include "libprof/signal/stack/cfi_step.h"
#include "libprof/signal/stack/guess.h"
#include "libprof/signal/stack/rules.h"
#include "libprof/signal/stack/thread_stack.h"

#define STACK_SWITCHES_MAX 16

/* A caller's frame is higher on the stack, unless stacks were switched. Cycles run out of those. */
static bool can_be_caller(struct walk *walk, uintptr_t caller_sp)
{
    return caller_sp > walk->registers.value[REGISTER_SP] ||
           walk->stack_switches++ < STACK_SWITCHES_MAX;
}

static enum walk_end step_by_rule(struct walk *walk, union rule rule)
{
    uintptr_t *value = walk->registers.value;
    int base = rule.kind == RULE_SP ? REGISTER_SP : REGISTER_FP;
    if (!(walk->registers.known & REGISTER_BIT(base)))
        return WALK_NO_RULE;
    uintptr_t caller_sp = value[base] + rule.frame_size, pc, fp = value[REGISTER_FP];
    if (!readable_word(&walk->stack, caller_sp - WORD_SIZE, &pc) ||
        (rule.saved_fp && !readable_word(&walk->stack, caller_sp + rule.saved_fp, &fp)))
        return WALK_UNREADABLE;
    if (caller_sp == value[REGISTER_SP] || !can_be_caller(walk, caller_sp))
        return WALK_BAD_FRAME;
    value[REGISTER_PC] = pc;
    value[REGISTER_SP] = caller_sp;
    value[REGISTER_FP] = fp;
    walk->registers.known &= REGISTERS_OF_FRAME | REGISTER_BIT(REGISTER_FP);
    walk->registers.known |= rule.saved_fp ? REGISTER_BIT(REGISTER_FP) : 0;
    return WALK_GOES_ON;
}

static bool read_stack(void *stack, uintptr_t address, uintptr_t *word)
{
    return readable_word(stack, address, word);
}

/* By the row in `unwinder->cfi`. */
static enum walk_end step_by_cfi(struct unwinder *unwinder)
{
    struct walk *walk = &unwinder->walk;
    struct cfi_frame frame = {&walk->registers, read_stack, &walk->stack};
    enum cfi_status status = cfi_step(&unwinder->cfi, &frame, &unwinder->caller);
    walk->lacks_register = status == CFI_UNKNOWN_REGISTER;
    if (status != CFI_OK)
        return status == CFI_UNREADABLE ? WALK_UNREADABLE : WALK_NO_RULE;
    if (!can_be_caller(walk, unwinder->caller.value[REGISTER_SP]))
        return WALK_BAD_FRAME;
    walk->registers = unwinder->caller;
    return WALK_GOES_ON;
}

static enum walk_end step_by_guess(struct walk *walk)
{
    /* The loader's entry point has no CFI. */
    if (stack_is_at_process_entry(walk->registers.value[REGISTER_SP]))
        return WALK_COMPLETE;
    if (!walk->has_guessed) /* a wild pointer could find a guard page within the thread's stack */
        walk->stack = (struct readable){0, 0};
    walk->has_guessed = true;
    union rule rule = guess_rule(&walk->registers, walk->was_interrupted, &walk->stack);
    return rule.kind == RULE_STOP ? WALK_NO_RULE : step_by_rule(walk, rule);
}

enum walk_end step_to_caller(struct unwinder *unwinder, uintptr_t address, union rule rule,
                             bool keeps_all_registers)
{
    switch (rule.kind) {
    case RULE_SP:
    case RULE_FP:
        if (keeps_all_registers && cfi_for_address(&unwinder->cfi, address))
            return step_by_cfi(unwinder);
        return step_by_rule(&unwinder->walk, rule);
    case RULE_CFI:
    case RULE_SIGNAL:
        return cfi_for_address(&unwinder->cfi, address) ? step_by_cfi(unwinder) : WALK_NO_RULE;
    case RULE_OUTERMOST:
        return WALK_COMPLETE;
    case RULE_STOP:
        return WALK_NO_RULE;
    default:
        return step_by_guess(&unwinder->walk);
    }
}
