#include "unwind/staged_call.h"

#include "unwind/guess.h"

#define STAGED_CONTEXT_OFFSET_MAX (8 * sizeof(uintptr_t))
#define STAGED_FRAME_SIZE_MAX     2048

/* A MonoContext has the registers in the order of the instruction set, and then rip. */
#define MONO_CONTEXT_SP_OFFSET (4 * sizeof(uintptr_t))
#define MONO_CONTEXT_PC_OFFSET (16 * sizeof(uintptr_t))

/* Coming from its signal stack, Mono leaves the registers of the fault above the return address. */
static uintptr_t sp_in_staged_context(struct walk *walk)
{
    uintptr_t sp = walk->registers.value[REGISTER_SP], saved_pc, saved_sp;
    for (uintptr_t context = sp; context <= sp + STAGED_CONTEXT_OFFSET_MAX; context += WORD_SIZE)
        if (walk_read_word(walk, context + MONO_CONTEXT_PC_OFFSET, &saved_pc) &&
            saved_pc == walk->registers.value[REGISTER_PC] &&
            walk_read_word(walk, context + MONO_CONTEXT_SP_OFFSET, &saved_sp) &&
            saved_sp - (context + MONO_CONTEXT_PC_OFFSET + RED_ZONE_SIZE) <= STAGED_FRAME_SIZE_MAX)
            return saved_sp;
    return 0;
}

bool staged_call_undo(struct walk *walk, bool has_bad_caller)
{
    uintptr_t *value = walk->registers.value;
    if (HAS_LINK_REGISTER || walk->was_interrupted)
        return false;
    uintptr_t sp = sp_in_staged_context(walk);
    /* With no saved context, Mono has moved the stack pointer only past the red zone. */
    if (!sp &&
        (has_bad_caller || guess_return_site(walk->space, value[REGISTER_PC]) == SITE_PLANTED))
        sp = value[REGISTER_SP] + RED_ZONE_SIZE;
    if (sp)
        value[REGISTER_SP] = sp;
    return sp;
}
