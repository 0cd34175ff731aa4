/* What one machine instruction does to control flow, and to registers that may lead to a caller. */
#ifndef UNWIND_INSTRUCTION_H
#define UNWIND_INSTRUCTION_H

#include "format/cursor.h"

enum flow {
    FLOW_NEXT,
    FLOW_PADDING, /* like FLOW_NEXT, but it may lie between functions */
    FLOW_CALL,
    FLOW_BRANCH, /* to the target or to the next instruction */
    FLOW_JUMP,
    FLOW_COMPUTED_JUMP,
    FLOW_RETURN, /* or a jump through the GOT, which comes to the same for the caller */
    FLOW_TRAP,
    FLOW_UNKNOWN, /* the bytes are no instruction that is known here */
};

enum effect_kind {
    EFFECT_SET,     /* subject = base + offset */
    EFFECT_LOAD,    /* subject = the word at base + offset */
    EFFECT_STORE,   /* the word at base + offset = subject */
    EFFECT_CLOBBER, /* subject = anything else */
};

/* Registers have their DWARF numbers. */
struct effect {
    uint8_t kind;
    uint8_t subject;
    uint8_t base;
    int32_t offset;
};

struct instruction {
    uint8_t size;
    uint8_t flow;
    uint8_t effect_count;
    uintptr_t target; /* of a direct call, branch or jump; for a jump through the GOT, the slot */
    struct effect effects[3]; /* in order */
};

static inline void instruction_add_effect(struct instruction *instruction, enum effect_kind kind,
                                          unsigned subject, unsigned base, int32_t offset)
{
    instruction->effects[instruction->effect_count++] =
        (struct effect){kind, subject, base, offset};
}

/* Decodes the start of `code`, which lies at `address`. Each processor has its own. */
void instruction_decode(struct bytes code, uintptr_t address, struct instruction *instruction);

#endif
