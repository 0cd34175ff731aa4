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

#define RULE_SAVED_FP_LIMIT (1 << 23)

union rule {
    struct {
        int32_t frame_size;
        uint32_t kind : 7;
        uint32_t is_return_site : 1; /* a callee can return to the next byte */
        int32_t saved_fp : 24; /* from the caller's stack pointer; 0 if still in its register */
    };
    uint64_t bits;
};

/* The rule of code that keeps a frame pointer. */
#define RULE_BY_FRAME_POINTER                                                                      \
    ((union rule){                                                                                 \
        .kind = RULE_FP, .frame_size = -FRAME_POINTER_OFFSET, .saved_fp = FRAME_POINTER_OFFSET})

static inline bool rule_can_hold_saved_fp(int64_t offset)
{
    return offset >= -RULE_SAVED_FP_LIMIT && offset < RULE_SAVED_FP_LIMIT;
}

#endif
