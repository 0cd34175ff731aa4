#include "unwind/step.h"

#include "unwind/cfi_step.h"
#include "unwind/guess.h"
#include "unwind/rules.h"

#define STACK_SWITCHES_MAX 16

/* A caller's frame is higher on the stack, unless stacks were switched. The limit ends a cycle. */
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
    if (!walk_read_word(walk, caller_sp + RETURN_ADDRESS_OFFSET, &pc) ||
        (rule.saved_fp && !walk_read_word(walk, caller_sp + rule.saved_fp, &fp)))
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

static bool read_stack(void *walk, uintptr_t address, uintptr_t *word)
{
    return walk_read_word(walk, address, word);
}

/* By the row in `walker->cfi`. */
static enum walk_end step_by_cfi(struct walker *walker)
{
    struct walk *walk = &walker->walk;
    struct cfi_frame frame = {&walk->registers, read_stack, walk};
    enum cfi_status status = cfi_step(&walker->cfi, &frame, &walker->caller);
    walk->lacks_register = status == CFI_UNKNOWN_REGISTER;
    if (status != CFI_OK)
        return status == CFI_UNREADABLE ? WALK_UNREADABLE : WALK_NO_RULE;
    if (!can_be_caller(walk, walker->caller.value[REGISTER_SP]))
        return WALK_BAD_FRAME;
    walk->registers = walker->caller;
    return WALK_GOES_ON;
}

static enum walk_end step_by_guess(struct walk *walk)
{
    /* The loader's entry point has no CFI. */
    if (space_is_at_entry(walk->space, walk->registers.value[REGISTER_SP]))
        return WALK_COMPLETE;
    if (!walk->has_guessed) /* a wild pointer could find a guard page within the thread's stack */
        walk->stack = (struct view){0};
    walk->has_guessed = true;
    union rule rule = guess_rule(walk);
    return rule.kind == RULE_STOP ? WALK_NO_RULE : step_by_rule(walk, rule);
}

enum walk_end step_to_caller(struct walker *walker, uintptr_t address, union rule rule,
                             bool keeps_all_registers)
{
    switch (rule.kind) {
    case RULE_SP:
    case RULE_FP:
        if (keeps_all_registers && cfi_for_address(walker->walk.space, &walker->cfi, address))
            return step_by_cfi(walker);
        return step_by_rule(&walker->walk, rule);
    case RULE_CFI:
    case RULE_SIGNAL:
        return cfi_for_address(walker->walk.space, &walker->cfi, address) ? step_by_cfi(walker)
                                                                          : WALK_NO_RULE;
    case RULE_OUTERMOST:
        return WALK_COMPLETE;
    case RULE_STOP:
        return WALK_NO_RULE;
    default:
        return step_by_guess(&walker->walk);
    }
}
