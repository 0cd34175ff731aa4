#include "unwind/staged_call.h"

#include "unwind/guess.h"

#define STAGED_CONTEXT_OFFSET_MAX (8 * sizeof(uintptr_t))
#define STAGED_FRAME_SIZE_MAX     2048

/* A MonoContext has the registers in the order of the instruction set, and then rip. */
#define MONO_CONTEXT_SP_OFFSET (4 * sizeof(uintptr_t))
#define MONO_CONTEXT_PC_OFFSET (16 * sizeof(uintptr_t))

/* Mono 6.8, coming from its signal stack, leaves the fault's registers above the return address. */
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

/* x86's div or idiv: a REX prefix at most, the opcode F7, and 6 or 7 as its extension. */
static bool is_division(struct walk *walk, uintptr_t pc)
{
    struct view view = {0};
    if (!walk->space->read(walk->space, &view, pc, 3))
        return false;
    struct cursor code = view_cursor(view_from(view, pc));
    uint8_t opcode = cursor_fixed(&code, 1);
    if ((opcode & 0xf0) == 0x40)
        opcode = cursor_fixed(&code, 1);
    return opcode == 0xf7 && (cursor_fixed(&code, 1) & 0x30) == 0x30;
}

/* On Arm a MonoContext has x0 to x30 and sp, then the vector registers, and then the pc. */
struct arm_context {
    uintptr_t general[32];
    uint8_t vectors[32][16];
    uintptr_t pc;
    uintptr_t has_vectors;
};

static bool holds(struct walk *walk, uintptr_t address, uintptr_t value)
{
    uintptr_t word;
    return walk_read_word(walk, address, &word) && word == value;
}

/* The handler keeps the registers of the fault at the top of its frame, until it unwinds them. */
static bool undo_jump(struct walk *walk)
{
    uintptr_t *value = walk->registers.value, fp = value[REGISTER_FP];
    uintptr_t highest = value[REGISTER_SP] - sizeof(struct arm_context);
    for (uintptr_t context = highest; highest - context <= STAGED_CONTEXT_OFFSET_MAX;
         context -= WORD_SIZE) {
        if (holds(walk, context + REGISTER_LINK * WORD_SIZE, value[REGISTER_PC]) &&
            holds(walk, context + REGISTER_FP * WORD_SIZE, fp) &&
            holds(walk, context + REGISTER_SP * WORD_SIZE, value[REGISTER_SP]))
            return walk_read_word(walk, context + offsetof(struct arm_context, pc),
                                  &value[REGISTER_PC]);
    }
    /* A method that has made no call yet is left out, or else its caller would be seen twice. */
    if (holds(walk, fp + WORD_SIZE, value[REGISTER_PC]))
        walk_read_word(walk, fp, &value[REGISTER_FP]);
    return false;
}

bool staged_call_undo(struct walk *walk, bool has_bad_caller)
{
    uintptr_t *value = walk->registers.value;
    if (walk->was_interrupted)
        return false;
    if (HAS_LINK_REGISTER)
        return walk_knows(walk, REGISTER_FP) && undo_jump(walk);
    uintptr_t sp = sp_in_staged_context(walk);
    /*
     * With no saved context, Mono has moved the stack pointer only past the red zone; or, from 6.12
     * on and for a bad address, not at all.
     */
    if (!sp && has_bad_caller)
        sp = value[REGISTER_SP] + RED_ZONE_SIZE;
    if (!sp && guess_return_site(walk->space, value[REGISTER_PC]) == SITE_PLANTED)
        sp = value[REGISTER_SP] + (is_division(walk, value[REGISTER_PC]) ? RED_ZONE_SIZE : 0);
    if (sp)
        value[REGISTER_SP] = sp;
    return sp;
}
