#include "unwind/infer.h"

#define TAIL_CALL_BUDGET 64

static union rule make_rule(enum rule_kind kind, int64_t frame_size, int64_t saved_fp,
                            int64_t saved_pc)
{
    return frame_size < CALL_PUSH_SIZE ? (union rule){.kind = RULE_STOP}
                                       : rule_make(kind, frame_size, saved_fp, saved_pc);
}

/* Whether a value is still in its register, or else in a slot that a rule can name. */
static bool find_saved(const struct formula *value, unsigned number, const struct formula *sp,
                       int64_t *offset)
{
    *offset = value->loads ? (int64_t)value->offsets[0] - sp->offsets[0] : 0;
    return formula_is_slot(value, sp->base) ||
           (formula_is_sum(value, number) && !value->offsets[0]);
}

/*
 * A function that makes a call has a frame. So if the path reaches a return with the same stack
 * pointer as at a call, that call probably never returns, and the path has run on through the whole
 * of the next function.
 */
static bool has_overrun(const struct emulator *emulator)
{
    const struct formula *sp = &emulator->registers[REGISTER_SP], *at_call = &emulator->sp_at_call;
    return emulator->shallowest_call && formula_is_sum(sp, at_call->base) &&
           sp->offsets[0] - (int64_t)at_call->offsets[0] <= CALL_PUSH_SIZE;
}

static bool emulate_to_return(struct emulator *emulator, uintptr_t pc, uint32_t budget,
                              bool allows_overrun)
{
    struct code_path *path = &emulator->path;
    path->dead_end_count = 0;
    while (emulate(emulator, pc, (struct goal){.flow = FLOW_RETURN}, budget)) {
        if (allows_overrun || !has_overrun(emulator))
            return true;
        if (path->dead_end_count == PATH_DEAD_ENDS_MAX)
            break;
        path->dead_ends[path->dead_end_count++] = emulator->shallowest_call;
    }
    return false;
}

union rule infer_from_return(struct emulator *emulator, uintptr_t pc, uint32_t budget,
                             bool allows_overrun)
{
    if (!emulate_to_return(emulator, pc, budget, allows_overrun))
        return (union rule){.kind = RULE_NONE};
    const struct formula *sp = &emulator->registers[REGISTER_SP];
    const struct formula *fp = &emulator->registers[REGISTER_FP];
    const struct formula *return_address = &emulator->registers[REGISTER_PC];
    if (sp->base >= REGISTER_COUNT || return_address->base >= REGISTER_COUNT)
        return (union rule){.kind = RULE_STOP};
    int64_t saved_fp, saved_pc;
    if (sp->loads || (sp->base != REGISTER_SP && sp->base != REGISTER_FP) ||
        !find_saved(return_address, REGISTER_LINK, sp, &saved_pc) ||
        !find_saved(fp, REGISTER_FP, sp, &saved_fp))
        return (union rule){.kind = RULE_EMULATED};
    return make_rule(sp->base == REGISTER_SP ? RULE_SP : RULE_FP, sp->offsets[0], saved_fp,
                     saved_pc);
}

union rule infer_from_tail_call(struct emulator *emulator, uintptr_t pc)
{
    const struct formula *sp = &emulator->registers[REGISTER_SP];
    int64_t saved_fp, saved_pc = -CALL_PUSH_SIZE;
    emulator->path.dead_end_count = 0;
    if (!emulate(emulator, pc, (struct goal){.flow = FLOW_COMPUTED_JUMP}, TAIL_CALL_BUDGET) ||
        emulator->shallowest_call || !formula_is_sum(sp, REGISTER_SP) ||
        !find_saved(&emulator->registers[REGISTER_FP], REGISTER_FP, sp, &saved_fp) ||
        (HAS_LINK_REGISTER &&
         !find_saved(&emulator->registers[REGISTER_LINK], REGISTER_LINK, sp, &saved_pc)))
        return (union rule){.kind = RULE_NONE};
    return make_rule(RULE_SP, (int64_t)sp->offsets[0] + CALL_PUSH_SIZE,
                     saved_fp ? saved_fp - CALL_PUSH_SIZE : 0, saved_pc);
}

union rule infer_from_entry(struct emulator *emulator, uintptr_t entry, struct goal goal)
{
    emulator->path.dead_end_count = 0;
    if (!emulate(emulator, entry, goal, INFER_BUDGET))
        return (union rule){.kind = RULE_NONE};
    const struct formula *sp = &emulator->registers[REGISTER_SP];
    if (!formula_is_sum(sp, REGISTER_SP))
        return (union rule){.kind = RULE_STOP};
    int64_t saved_fp = emulator_saved_at(emulator, REGISTER_FP);
    return make_rule(RULE_SP, CALL_PUSH_SIZE - (int64_t)sp->offsets[0],
                     saved_fp ? saved_fp - CALL_PUSH_SIZE : 0,
                     emulator_saved_at(emulator, REGISTER_LINK) - CALL_PUSH_SIZE);
}
