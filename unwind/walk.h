/*
 * The unwinder: registers and an address space in, frames out. It has no globals, allocates nothing
 * and takes no lock, so it is signal-safe if the address space's callbacks are.
 */
#ifndef UNWIND_WALK_H
#define UNWIND_WALK_H

#include "unwind/walker.h"

struct walk_request {
    struct address_space *space;
    struct registers registers; /* of the leaf; the stack pointer and the pc are enough to start */
    bool is_return_address;     /* the pc follows a call, and is not where the thread was stopped */
    uint32_t max_frames;
    struct view stack;           /* what is known to be readable; the space is asked for the rest */
    struct address_range hidden; /* frames of this code are left out at the leaf end */
};

struct stack_trace {
    uint32_t depth;
    enum walk_end end;
    /* NULL, or room for STACK_DEPTH_MAX: then a walk also gives each frame's stack pointer. */
    uintptr_t *stack_pointers;
    uint64_t frames[STACK_DEPTH_MAX];
};

void walk_stack(struct walker *walker, const struct walk_request *request,
                struct stack_trace *trace);

#endif
