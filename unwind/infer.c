#include "unwind/infer.h"

static union rule make_rule(enum rule_kind kind, int64_t frame_size, int64_t saved_fp)
{
    if (frame_size < WORD_SIZE || frame_size > INT32_MAX || !rule_can_hold_saved_fp(saved_fp))
        return (union rule){.kind = RULE_STOP};
    return (union rule){.kind = kind, .frame_size = frame_size, .saved_fp = saved_fp};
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
           sp->offsets[0] - (int64_t)at_call->offsets[0] <= -RETURN_ADDRESS_OFFSET;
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
    int64_t frame_size = sp->offsets[0];
    bool keeps_fp = formula_is_sum(fp, REGISTER_FP) && !fp->offsets[0];
    if (sp->loads || (sp->base != REGISTER_SP && sp->base != REGISTER_FP) ||
        !formula_is_slot(return_address, sp->base) ||
        return_address->offsets[0] != frame_size + RETURN_ADDRESS_OFFSET ||
        !(keeps_fp || formula_is_slot(fp, sp->base)))
        return (union rule){.kind = RULE_EMULATED};
    return make_rule(sp->base == REGISTER_SP ? RULE_SP : RULE_FP, frame_size,
                     keeps_fp ? 0 : fp->offsets[0] - frame_size);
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
    return make_rule(RULE_SP, -(int64_t)sp->offsets[0] - RETURN_ADDRESS_OFFSET,
                     saved_fp ? saved_fp + RETURN_ADDRESS_OFFSET : 0);
}
