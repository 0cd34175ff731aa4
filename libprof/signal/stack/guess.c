#include "libprof/signal/stack/guess.h"

#define FRAME_SIZE_MAX    (1 << 20)
#define LEAF_SIZE_MAX     512
#define PROLOGUE_SIZE_MAX 8

/* Nothing, if they cannot be read. */
static struct bytes code_at(uintptr_t address, size_t size)
{
    return bytes_of((const void *)address, memory_is_readable(address, size) ? size : 0);
}

static struct bytes code_before(uintptr_t address)
{
    struct bytes code = code_at(address - CALL_SIZE_MAX, CALL_SIZE_MAX);
    size_t in_page = address % PAGE_BYTES;
    return code.size || in_page >= CALL_SIZE_MAX ? code : code_at(address - in_page, in_page);
}

/*
 * A verdict costs a system call, so it is cached, under the bare address. If the code is replaced,
 * a stale one is only weaker evidence: nothing is read on the strength of it.
 */
enum return_site guess_return_site(uintptr_t return_address)
{
    union rule verdict;
    if ((intptr_t)return_address <= 0)
        return SITE_UNREADABLE;
    if (rule_cache_get(return_address, &verdict))
        return verdict.is_return_site ? SITE_AFTER_CALL : SITE_PLANTED;
    struct bytes code = code_before(return_address);
    if (!code.size)
        return SITE_UNREADABLE;
    verdict = (union rule){.is_return_site = code_ends_in_call(code)};
    if (!verdict.is_return_site && code_ends_goroutine(code))
        return SITE_GOROUTINE_EXIT;
    rule_cache_put(return_address, verdict);
    return verdict.is_return_site ? SITE_AFTER_CALL : SITE_PLANTED;
}

/* Whether the call before `return_address` entered the code at `pc`, which has built no frame. */
static bool called_frameless(uintptr_t return_address, uintptr_t pc)
{
    uintptr_t entry = code_call_target(code_before(return_address));
    if (pc - entry > LEAF_SIZE_MAX)
        return false;
    struct bytes so_far = code_at(entry, pc - entry);
    return so_far.size == pc - entry && !code_sets_frame_pointer(so_far);
}

/* Bytes from the stack pointer to the return address, or -1 if the frame pointer leads to it. */
static int find_return_slot(uintptr_t pc, uintptr_t sp, struct readable *stack)
{
    uintptr_t top;
    int slot = code_return_slot(code_at(pc, PROLOGUE_SIZE_MAX));
    if (slot < 0 && readable_word(stack, sp, &top) && called_frameless(top, pc))
        return 0;
    return slot;
}

static bool can_be_frame_pointer(uintptr_t fp, uintptr_t sp, struct readable *stack)
{
    uintptr_t next;
    return fp % WORD_SIZE == 0 && fp - sp <= FRAME_SIZE_MAX && readable_word(stack, fp, &next) &&
           next != fp;
}

union rule guess_rule(const struct registers *registers, bool was_interrupted,
                      struct readable *stack)
{
    uintptr_t pc = registers->value[REGISTER_PC], sp = registers->value[REGISTER_SP];
    int slot = was_interrupted ? find_return_slot(pc, sp, stack) : -1;
    if (slot >= 0)
        return (union rule){.kind = RULE_SP, .frame_size = slot + WORD_SIZE};
    if (registers->known & REGISTER_BIT(REGISTER_FP) &&
        can_be_frame_pointer(registers->value[REGISTER_FP], sp, stack))
        return (union rule){
            .kind = RULE_FP, .frame_size = 2 * WORD_SIZE, .saved_fp = -2 * WORD_SIZE};
    return (union rule){.kind = RULE_STOP};
}
