/* How to get from a frame to its caller: the few words of CFI that most frames need. */
#ifndef UNWIND_RULE_H
#define UNWIND_RULE_H

#include "unwind/processor.h"

enum rule_kind {
    RULE_NONE,      /* no information: try the frame pointer */
    RULE_SP,        /* the caller's stack pointer is this frame's plus `frame_size` */
    RULE_FP,        /* it is the frame pointer plus `frame_size` */
    RULE_CFI,       /* anything less usual: run the CFI each time */
    RULE_SIGNAL,    /* likewise, and the caller was interrupted rather than making a call */
    RULE_EMULATED,  /* no CFI, and nothing usual: read the code each time */
    RULE_OUTERMOST, /* there is no caller */
    RULE_STOP,      /* the caller cannot be found */
    RULE_NOT_CODE,
};

/* Both saved registers are at offsets from the caller's stack pointer; 0 if still in a register. */
union rule {
    struct {
        int64_t frame_size : RULE_FRAME_SIZE_BITS;
        uint64_t kind : 4;
        uint64_t is_return_site : 1;           /* a callee can return to the next byte */
        int64_t saved_pc : RULE_SAVED_PC_BITS; /* read it through rule_saved_pc */
        int64_t saved_fp : RULE_SAVED_FP_BITS;
    };
    uint64_t bits;
};

_Static_assert(sizeof(union rule) == sizeof(uint64_t), "a rule is cached as one word");

static inline int32_t rule_saved_pc(union rule rule)
{
    return HAS_LINK_REGISTER ? rule.saved_pc : RETURN_ADDRESS_OFFSET;
}

static inline bool rule_is_plain(union rule rule)
{
    return rule.kind == RULE_SP || rule.kind == RULE_FP;
}

/* A RULE_SP or a RULE_FP; or RULE_STOP if the numbers do not fit. */
static inline union rule rule_make(enum rule_kind kind, int64_t frame_size, int64_t saved_fp,
                                   int64_t saved_pc)
{
    union rule rule = {.kind = kind,
                       .frame_size = frame_size,
                       .saved_fp = saved_fp,
                       .saved_pc = HAS_LINK_REGISTER ? saved_pc : 0};
    bool fits = rule.frame_size == frame_size && rule.saved_fp == saved_fp &&
                rule_saved_pc(rule) == saved_pc;
    return fits ? rule : (union rule){.kind = RULE_STOP};
}

/* The rule of code that keeps a frame pointer. */
#define RULE_BY_FRAME_POINTER                                                                      \
    rule_make(RULE_FP, -FRAME_POINTER_OFFSET, FRAME_POINTER_OFFSET, RETURN_ADDRESS_OFFSET)

#endif
