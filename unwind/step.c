#include "unwind/step.h"

#include "unwind/cfi_step.h"

#define STACK_SWITCHES_MAX 16

/* A caller's frame is higher on the stack, unless stacks were switched. The limit ends a cycle. */
static bool can_be_caller(struct walk *walk, uintptr_t caller_sp)
{
    return caller_sp > walk->registers.value[REGISTER_SP] ||
           walk->stack_switches++ < STACK_SWITCHES_MAX;
}

enum walk_end step_by_rule(struct walk *walk, union rule rule)
{
    uintptr_t *value = walk->registers.value;
    int base = rule.kind == RULE_SP ? REGISTER_SP : REGISTER_FP;
    intptr_t distance = rule.frame_size, saved_pc = rule_saved_pc(rule);
    /* The frame pointer points at its own saved value, so it can stand in for a lost sp. */
    if (HAS_LINK_REGISTER && !walk_knows(walk, base) && rule.saved_fp)
        base = REGISTER_FP, distance = -rule.saved_fp;
    if (!walk_knows(walk, base) || (!saved_pc && !walk_knows(walk, REGISTER_LINK)))
        return WALK_NO_RULE;
    uintptr_t caller_sp = value[base] + distance, pc = value[REGISTER_LINK],
              fp = value[REGISTER_FP];
    if ((saved_pc && !walk_read_word(walk, caller_sp + saved_pc, &pc)) ||
        (rule.saved_fp && !walk_read_word(walk, caller_sp + rule.saved_fp, &fp)))
        return WALK_UNREADABLE;
    if (caller_sp == value[REGISTER_SP] ? saved_pc : !can_be_caller(walk, caller_sp))
        return WALK_BAD_FRAME;
    value[REGISTER_PC] = address_unsigned(pc);
    value[REGISTER_SP] = caller_sp;
    value[REGISTER_FP] = fp;
    bool knows_fp = rule.saved_fp || walk_knows(walk, REGISTER_FP);
    walk->registers.known = REGISTERS_OF_FRAME | (knows_fp ? REGISTER_BIT(REGISTER_FP) : 0);
    return WALK_GOES_ON;
}

static bool read_stack(void *walk, uintptr_t address, uintptr_t *word)
{
    return walk_read_word(walk, address, word);
}

enum walk_end step_to(struct walk *walk, enum cfi_status status, const struct registers *caller)
{
    walk->lacks_register = status == CFI_UNKNOWN_REGISTER;
    if (status != CFI_OK)
        return status == CFI_UNREADABLE ? WALK_UNREADABLE : WALK_NO_RULE;
    if (!can_be_caller(walk, caller->value[REGISTER_SP]))
        return WALK_BAD_FRAME;
    walk->registers = *caller;
    walk->registers.value[REGISTER_PC] = address_unsigned(caller->value[REGISTER_PC]);
    if (HAS_LINK_REGISTER && !walk->has_left_handler) /* the caller's call overwrote it */
        walk->registers.known &= ~REGISTER_BIT(REGISTER_LINK);
    return WALK_GOES_ON;
}

enum walk_end step_by_cfi(struct walker *walker)
{
    struct cfi_frame frame = {&walker->walk.registers, read_stack, &walker->walk};
    return step_to(&walker->walk, cfi_step(&walker->cfi, &frame, &walker->caller), &walker->caller);
}

enum walk_end step_over_signal(struct walker *walker)
{
    struct walk *walk = &walker->walk;
    uintptr_t frame = walk->registers.value[REGISTER_SP];
    for (int number = 0; number < REGISTER_COUNT; number++)
        if (!walk_read_word(walk, frame + register_offset_in_signal_frame(number),
                            &walker->caller.value[number]))
            return WALK_UNREADABLE;
    walker->caller.known = REGISTERS_ALL;
    walk->has_left_handler = true;
    return step_to(walk, CFI_OK, &walker->caller);
}

static enum cfi_status evaluate(struct walk *walk, const struct formula *formula, uintptr_t *value)
{
    struct cfi_frame frame = {.registers = &walk->registers};
    enum cfi_status status = cfi_register_plus(&frame, formula->base, formula->offsets[0], value);
    for (unsigned load = 1; status == CFI_OK && load <= formula->loads; load++) {
        if (!walk_read_word(walk, *value, value))
            return CFI_UNREADABLE;
        *value += formula->offsets[load];
    }
    return status;
}

enum walk_end step_by_emulation(struct walker *walker)
{
    struct registers *caller = &walker->caller;
    caller->known = 0;
    for (int number = 0; number < REGISTER_COUNT; number++) {
        if (!((REGISTERS_PRESERVED | REGISTERS_OF_FRAME) & REGISTER_BIT(number)))
            continue;
        enum cfi_status status =
            evaluate(&walker->walk, &walker->emulator.registers[number], &caller->value[number]);
        if (status == CFI_OK)
            caller->known |= REGISTER_BIT(number);
        else if (REGISTERS_OF_FRAME & REGISTER_BIT(number))
            return step_to(&walker->walk, status, caller);
    }
    return step_to(&walker->walk, CFI_OK, caller);
}
