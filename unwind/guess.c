#include "unwind/guess.h"

#define FRAME_SIZE_MAX (1 << 20)

/* Empty if the bytes cannot be read. */
static struct bytes code_at(struct address_space *space, uintptr_t address, size_t size)
{
    struct view view = {0};
    if (!space->read(space, &view, address, size))
        return bytes_of(NULL, 0);
    return bytes_of(view_from(view, address).data, size);
}

static struct bytes code_before(struct address_space *space, uintptr_t address)
{
    struct bytes code = code_at(space, address - CALL_SIZE_MAX, CALL_SIZE_MAX);
    size_t in_page = address % PAGE_BYTES;
    return code.size || in_page >= CALL_SIZE_MAX ? code
                                                 : code_at(space, address - in_page, in_page);
}

/*
 * Reading the code costs a system call, so the verdict is cached under the bare address. If the
 * code is replaced, the stale verdict can misjudge a frame, but it cannot cause a bad read.
 */
enum return_site guess_return_site(struct address_space *space, uintptr_t return_address)
{
    union rule verdict;
    if ((intptr_t)return_address <= 0)
        return SITE_UNREADABLE;
    if (rule_cache_get(space->rules, return_address, &verdict))
        return verdict.is_return_site ? SITE_AFTER_CALL : SITE_PLANTED;
    struct bytes code = code_before(space, return_address);
    if (!code.size) /* a signal's trampoline can open a mapping */
        return guess_is_signal_return(space, return_address) ? SITE_PLANTED : SITE_UNREADABLE;
    verdict = (union rule){.is_return_site = code_ends_in_call(code)};
    rule_cache_put(space->rules, return_address, verdict);
    return verdict.is_return_site ? SITE_AFTER_CALL : SITE_PLANTED;
}

bool guess_is_signal_return(struct address_space *space, uintptr_t pc)
{
    return code_returns_from_signal(code_at(space, pc, SIGNAL_RETURN_SIZE));
}

uintptr_t guess_callee(struct address_space *space, uintptr_t return_address)
{
    return code_call_target(code_before(space, return_address), return_address);
}

/* Whether the call before `return_address` entered the code at `pc`, which has built no frame. */
static bool called_frameless(struct address_space *space, uintptr_t return_address, uintptr_t pc)
{
    uintptr_t entry = guess_callee(space, return_address);
    if (pc - entry > LEAF_SIZE_MAX)
        return false;
    struct bytes so_far = code_at(space, entry, pc - entry);
    return so_far.size == pc - entry && !code_sets_frame_pointer(so_far);
}

/* Bytes that the function has put on the stack, or -1 if the frame pointer leads to its caller. */
static int find_pushed_size(struct walk *walk, uintptr_t pc, uintptr_t sp)
{
    uintptr_t link = walk->registers.value[REGISTER_LINK];
    int size = code_return_slot(code_at(walk->space, pc, PROLOGUE_SIZE_MAX));
    if (size < 0 &&
        (HAS_LINK_REGISTER ? walk_knows(walk, REGISTER_LINK) : walk_read_word(walk, sp, &link)) &&
        called_frameless(walk->space, address_unsigned(link), pc))
        return 0;
    return size;
}

static bool can_be_frame_pointer(struct walk *walk, uintptr_t fp, uintptr_t sp)
{
    uintptr_t next;
    return fp % WORD_SIZE == 0 && fp - sp <= FRAME_SIZE_MAX && walk_read_word(walk, fp, &next) &&
           next != fp;
}

union rule guess_rule(struct walk *walk)
{
    const struct registers *registers = &walk->registers;
    uintptr_t pc = registers->value[REGISTER_PC], sp = registers->value[REGISTER_SP];
    int pushed = walk->was_interrupted ? find_pushed_size(walk, pc, sp) : -1;
    if (pushed >= 0)
        return rule_make(RULE_SP, pushed + CALL_PUSH_SIZE, 0, -CALL_PUSH_SIZE);
    if (walk_knows(walk, REGISTER_FP) &&
        can_be_frame_pointer(walk, registers->value[REGISTER_FP], sp))
        return RULE_BY_FRAME_POINTER;
    return (union rule){.kind = RULE_STOP};
}
