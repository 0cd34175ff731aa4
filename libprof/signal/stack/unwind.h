/* Walks a thread's stack by cached CFI, JIT rules and frame pointers. All of it is signal-safe. */
#ifndef LIBPROF_SIGNAL_UNWIND_H
#define LIBPROF_SIGNAL_UNWIND_H

#include "libprof/signal/modules/modules.h"
#include "libprof/signal/stack/cfi.h"
#include "libprof/signal/stack/readable.h"
#include "libprof/signal/stack/rule_cache.h"

struct stack_trace {
    uint32_t depth;
    enum walk_end end;
    uint64_t frames[STACK_DEPTH_MAX];
};

#define WALK_MODULES_KEPT 4

/* The state of one walk. */
struct walk {
    struct readable stack;
    uint32_t confirmed_depth; /* any later frames rest on planted return addresses */
    uint32_t stack_switches;
    bool was_interrupted; /* this frame is at an instruction, not at a return address */
    bool has_guessed;
    bool lacks_register;
    uint32_t modules_met;
    struct module_span modules[WALK_MODULES_KEPT]; /* from here on, nothing needs clearing */
    struct registers registers;
};

/* The rule last used at a place on the stack. It serves again if the same frame is found there. */
struct recent_rule {
    uint64_t frame;
    union rule rule;
};

#define RECENT_RULE_COUNT 512

/* One thread's scratch space and what it has learnt of its stack. It starts as all zeros. */
struct unwinder {
    struct readable thread_stack;
    struct walk walk;
    struct recent_rule recent_rules[RECENT_RULE_COUNT];
    struct registers caller;
    struct cfi cfi;
    struct module_scratch module_scratch;
};

/* Forgets the last thread, so that another can use this unwinder. */
void unwinder_reset(struct unwinder *unwinder);

/* Walks from where a signal interrupted this thread. The caller is inside jit_read_begin. */
void unwind_signal(struct unwinder *unwinder, const ucontext_t *context, uint32_t max_frames,
                   struct stack_trace *trace);

/* Walks likewise from the caller, leaving out the frames of libprof at the leaf end. */
void unwind_here(struct unwinder *unwinder, uint32_t max_frames, struct stack_trace *trace);

#endif
