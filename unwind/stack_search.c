#include "unwind/stack_search.h"

#include "unwind/guess.h"
#include "unwind/infer.h"
#include "unwind/locate.h"
#include "unwind/step.h"

#define FIXED_FRAME_SIZE_MAX     (16 << 10)
#define VARYING_FRAME_SIZE_MAX   (256 << 10)
#define FUNCTION_SIZE_MAX        (32 << 10)
#define SWITCHER_SIZE_MAX        512
#define SWITCHING_FRAME_SIZE_MAX 1024
#define ROOT_DISTANCE_MAX        256
#define ENTRIES_TRIED_MAX        12

static bool read_address(struct walk *walk, uintptr_t slot, uintptr_t *address)
{
    if (!walk_read_word(walk, slot, address))
        return false;
    *address = address_unsigned(*address);
    return true;
}

/*
 * Whether `word` is an address just after a call in a module. If so, `callee` is the call's target,
 * or 0 if the call is indirect.
 */
static bool find_callee(struct walker *walker, uintptr_t word, uintptr_t *callee)
{
    if (!locate_module(&walker->walk, word - 1).size ||
        !locate(walker, word - 1, false).rule.is_return_site)
        return false;
    *callee = guess_callee(walker->walk.space, word);
    if (*callee)
        *callee = code_path_through_stub(&walker->emulator.path, *callee);
    return true;
}

bool is_root_site(struct walker *walker, uintptr_t return_address)
{
    /* A trap after a direct call marks no root: the callee just never returns, like abort. */
    return code_path_stops(&walker->emulator.path, return_address) &&
           !guess_callee(walker->walk.space, return_address);
}

/* No path leads to the cases of a switch, but the frame is the same as at its jump. */
static union rule rule_if_entered_at(struct walker *walker, uintptr_t entry)
{
    uintptr_t pc = walker->walk.registers.value[REGISTER_PC];
    union rule rule = infer_from_entry(&walker->emulator, entry, (struct goal){.address = pc});
    if (rule.kind != RULE_NONE)
        return rule;
    return infer_from_entry(&walker->emulator, entry, (struct goal){.flow = FLOW_COMPUTED_JUMP});
}

/* The link register is believed as a word of the stack would be, if the code has not saved it. */
static union rule rule_if_link_holds(struct walker *walker)
{
    if (!HAS_LINK_REGISTER || !walk_knows(&walker->walk, REGISTER_LINK))
        return (union rule){.kind = RULE_NONE};
    const uintptr_t *value = walker->walk.registers.value;
    uintptr_t callee;
    if (!find_callee(walker, address_unsigned(value[REGISTER_LINK]), &callee) ||
        value[REGISTER_PC] - callee > FUNCTION_SIZE_MAX)
        return (union rule){.kind = RULE_NONE};
    union rule rule = rule_if_entered_at(walker, callee);
    return rule_saved_pc(rule) ? (union rule){.kind = RULE_NONE} : rule;
}

union rule search_by_frame_size(struct walker *walker)
{
    struct walk *walk = &walker->walk;
    uintptr_t pc = walk->registers.value[REGISTER_PC], sp = walk->registers.value[REGISTER_SP];
    int entries_tried = 0;
    union rule leaf = rule_if_link_holds(walker);
    if (leaf.kind == RULE_SP)
        return leaf;
    for (int32_t slot = 0; slot < FIXED_FRAME_SIZE_MAX; slot += WORD_SIZE) {
        uintptr_t word, callee;
        if (!read_address(walk, sp + slot, &word))
            return (union rule){.kind = RULE_STOP};
        /* On Arm, a goroutine's first frame has its root's address planted at the bottom. */
        if (HAS_LINK_REGISTER && !slot && !walk->was_interrupted &&
            locate_module(walk, word).size && is_root_site(walker, word))
            return rule_make(RULE_SP, STACK_ALIGNMENT, 0, -STACK_ALIGNMENT);
        if (!find_callee(walker, word, &callee))
            continue;
        /*
         * A root may call through a pointer, as musl's do, so the callee cannot be checked. The
         * word is believed anyway: no earlier call could have left a stale one there. On Arm
         * the word may be the caller's, if this function has made no call.
         */
        int32_t size = slot - RETURN_ADDRESS_OFFSET;
        if (size <= ROOT_DISTANCE_MAX && !(HAS_LINK_REGISTER && walk->was_interrupted) &&
            (space_is_at_entry(walk->space, sp + size) || is_root_site(walker, word)))
            return rule_make(RULE_SP, size, 0, RETURN_ADDRESS_OFFSET);
        if (pc - callee > FUNCTION_SIZE_MAX)
            continue;
        union rule rule = rule_if_entered_at(walker, callee);
        if (rule.kind == RULE_SP && rule_saved_pc(rule) &&
            rule.frame_size + rule_saved_pc(rule) == slot)
            return rule;
        if (++entries_tried == ENTRIES_TRIED_MAX)
            break;
    }
    return (union rule){.kind = RULE_NONE};
}

static bool is_outermost(struct walker *walker, uintptr_t return_address)
{
    union rule rule = locate(walker, return_address - 1, false).rule;
    return rule.kind == RULE_OUTERMOST ||
           (rule.kind == RULE_NONE && is_root_site(walker, return_address));
}

/* Searches all the way to the root, since the first match alone may be a stale word. */
enum walk_end search_by_entry(struct walker *walker, uintptr_t entry, int32_t *slot)
{
    struct walk *walk = &walker->walk;
    uintptr_t sp = walk->registers.value[REGISTER_SP], word, callee;
    enum walk_end end = WALK_NO_RULE;
    for (uintptr_t top = (sp & -STACK_ALIGNMENT) + STACK_ALIGNMENT;
         top - sp <= VARYING_FRAME_SIZE_MAX && !space_is_at_entry(walk->space, top);
         top += STACK_ALIGNMENT) {
        if (!read_address(walk, top + RETURN_ADDRESS_OFFSET, &word))
            return WALK_UNREADABLE;
        if (word && word == walk->space->context_exit)
            break;
        if (!find_callee(walker, word, &callee))
            continue;
        /* A second match is either recursion or a stale word, and nothing tells which. */
        if (callee == entry && end == WALK_GOES_ON)
            return WALK_NO_RULE;
        if (callee == entry) {
            *slot = top + RETURN_ADDRESS_OFFSET - sp;
            end = WALK_GOES_ON;
        } else if (is_outermost(walker, word)) {
            break;
        }
    }
    return end;
}

/* If the function at `caller` calls the leaf and saves its own return address at `slot`. */
static uintptr_t link_if_called_by(struct walker *walker, uintptr_t caller,
                                   struct address_range entries, int32_t slot)
{
    struct goal call = {.flow = FLOW_CALL, .callees = entries};
    union rule outer = infer_from_entry(&walker->emulator, caller, call);
    uintptr_t link = walker->emulator.last + CALL_SIZE_MAX, entry;
    if (outer.kind != RULE_SP || !rule_saved_pc(outer) || !find_callee(walker, link, &entry))
        return 0;
    struct goal here = {.address = walker->walk.registers.value[REGISTER_PC]};
    union rule leaf = infer_from_entry(&walker->emulator, entry, here);
    return leaf.kind == RULE_SP && !rule_saved_pc(leaf) &&
                   leaf.frame_size + outer.frame_size + rule_saved_pc(outer) == slot
               ? link
               : 0;
}

uintptr_t search_for_link(struct walker *walker, struct address_range entries)
{
    uintptr_t sp = walker->walk.registers.value[REGISTER_SP], word, callee, link = 0;
    for (int32_t slot = 0, tried = 0;
         !link && slot < FIXED_FRAME_SIZE_MAX && tried < ENTRIES_TRIED_MAX &&
         read_address(&walker->walk, sp + slot, &word);
         slot += WORD_SIZE) {
        if (find_callee(walker, word, &callee) && callee) {
            link = link_if_called_by(walker, callee, entries, slot);
            tried++;
        }
    }
    return link;
}

/* On Arm, Go saves the return address at the very bottom of a frame. */
static bool return_from_go_frame(struct walker *walker, uintptr_t bottom, struct registers *caller)
{
    struct walk *walk = &walker->walk;
    uintptr_t word, callee;
    if (!read_address(walk, bottom, &word) || !find_callee(walker, word, &callee) ||
        walk->registers.value[REGISTER_PC] - callee > SWITCHER_SIZE_MAX)
        return false;
    union rule rule = infer_from_entry(&walker->emulator, callee, (struct goal){.flow = FLOW_CALL});
    int64_t size = -rule_saved_pc(rule); /* the path may have gone on to move the stack pointer */
    *caller = walk->registers;
    caller->known = REGISTERS_OF_FRAME;
    caller->value[REGISTER_PC] = word;
    caller->value[REGISTER_SP] = bottom + size;
    return rule.kind == RULE_SP && size > 0;
}

/*
 * Go before 1.21 loses the frame pointer as it switches. But asmcgocall leaves on the new stack the
 * goroutine, whose second word is the top of its stack, and then the depth of that stack.
 */
static bool search_goroutine(struct walker *walker, struct registers *caller)
{
    struct walk *walk = &walker->walk;
    uintptr_t sp = walk->registers.value[REGISTER_SP], goroutine, depth, top;
    return (walk_knows(walk, REGISTER_FP) &&
            return_from_go_frame(walker, walk->registers.value[REGISTER_FP] + WORD_SIZE, caller)) ||
           (walk_read_word(walk, sp, &goroutine) && walk_read_word(walk, sp + WORD_SIZE, &depth) &&
            walk_read_word(walk, goroutine + WORD_SIZE, &top) &&
            return_from_go_frame(walker, top - depth, caller));
}

bool search_other_stack(struct walker *walker, struct registers *caller)
{
    struct walk *walk = &walker->walk;
    if (HAS_LINK_REGISTER)
        return search_goroutine(walker, caller);
    if (!walk_knows(walk, REGISTER_FP))
        return false;
    uintptr_t pc = walk->registers.value[REGISTER_PC], fp = walk->registers.value[REGISTER_FP];
    uintptr_t top = fp - FRAME_POINTER_OFFSET, word, callee;
    *caller = walk->registers;
    caller->known = REGISTERS_OF_FRAME | REGISTER_BIT(REGISTER_FP);
    for (int32_t size = 0; size <= SWITCHING_FRAME_SIZE_MAX; size += WORD_SIZE) {
        if (!walk_read_word(walk, top - size + RETURN_ADDRESS_OFFSET, &word))
            return false;
        if (!find_callee(walker, word, &callee) || pc - callee > SWITCHER_SIZE_MAX)
            continue;
        caller->value[REGISTER_PC] = word;
        caller->value[REGISTER_SP] = top - size;
        if (!size) /* the frame pointer is this function's own, and not its caller's */
            return walk_read_word(walk, fp, &caller->value[REGISTER_FP]);
        union rule rule = infer_from_return(&walker->emulator, word, INFER_BUDGET, false);
        if (rule.kind == RULE_SP && rule.frame_size == size)
            return true;
    }
    return false;
}
