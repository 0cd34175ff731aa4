/* Walks the calling thread's own stack with the unwinder of unwind/. All of it is signal-safe. */
#ifndef LIBPROF_SIGNAL_STACK_UNWIND_H
#define LIBPROF_SIGNAL_STACK_UNWIND_H

#include "libprof/signal/modules/modules.h"
#include "unwind/python/frames.h"
#include "unwind/walk.h"

/* One thread's scratch space and what it has learnt of its stack. It starts as all zeros. */
struct unwinder {
    struct address_space space; /* first, so that its callbacks can find the rest */
    struct view thread_stack;   /* the part that is known to be mapped */
    struct walk_request request;
    struct walker walker;
    struct module_scratch module_scratch;
    /* Touched only in a Python process. */
    struct python_walker python;
    uintptr_t stack_pointers[STACK_DEPTH_MAX];
};

/* Forgets the last thread, so that another can use this unwinder. */
void unwinder_reset(struct unwinder *unwinder);

/* Walks from where a signal interrupted this thread. The caller is inside jit_read_begin. */
void unwind_signal(struct unwinder *unwinder, const ucontext_t *context, uint32_t max_frames,
                   struct stack_trace *trace);

/* Walks likewise from the caller, leaving out the frames of libprof at the leaf end. */
void unwind_here(struct unwinder *unwinder, uint32_t max_frames, struct stack_trace *trace);

/* The id that frames in libprof's own code have. */
uint32_t own_module_id(struct unwinder *unwinder);

#endif
