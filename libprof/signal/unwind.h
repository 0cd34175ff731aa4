/* Walks a thread's stack by cached CFI, JIT rules and frame pointers. All of it is signal-safe. */
#ifndef LIBPROF_SIGNAL_UNWIND_H
#define LIBPROF_SIGNAL_UNWIND_H

#include "format/record.h"

#include <ucontext.h>

struct stack_trace {
    uint32_t depth;
    enum walk_end end;
    uint64_t frames[STACK_DEPTH_MAX];
};

/* One thread's scratch space and what it has learnt of its stack. It starts as all zeros. */
struct unwinder {
    uintptr_t readable_start;
};

/* Forgets the last thread, so that another can use this unwinder. */
void unwinder_reset(struct unwinder *unwinder);

/* Walks from where a signal interrupted this thread. The caller is inside jit_read_begin. */
void unwind_signal(struct unwinder *unwinder, const ucontext_t *context, uint32_t max_frames,
                   struct stack_trace *trace);

/* Walks likewise from the caller, leaving out the frames of libprof at the leaf end. */
void unwind_here(struct unwinder *unwinder, uint32_t max_frames, struct stack_trace *trace);

#endif
