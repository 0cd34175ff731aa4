#include "libprof/signal/stack/unwind.h"

#include "libprof/signal/modules/ids.h"
#include "libprof/signal/modules/resident.h"
#include "libprof/signal/stack/guess.h"
#include "libprof/signal/stack/locate.h"
#include "libprof/signal/stack/step.h"
#include "libprof/signal/stack/thread_stack.h"

enum credit {
    CREDIT_NONE,
    CREDIT_PROVISIONAL,
    CREDIT_FULL
};

/* How far to believe that the current frame is a real one. */
static enum credit judge(const struct walk *walk, struct place *place)
{
    if (walk->was_interrupted || place->rule.is_return_site)
        return CREDIT_FULL;
    if (place->rule.kind != RULE_NONE)
        return CREDIT_NONE;
    enum return_site site = guess_return_site(walk->registers.value[REGISTER_PC]);
    if (site == SITE_GOROUTINE_EXIT && frame_id(place->frame) &&
        !walk->registers.value[REGISTER_FP]) {
        place->rule.kind = RULE_OUTERMOST;
        return CREDIT_FULL;
    }
    if (site == SITE_AFTER_CALL)
        return CREDIT_FULL;
    return site == SITE_UNREADABLE ? CREDIT_NONE : CREDIT_PROVISIONAL;
}

/* Mono enters its fault handler as if called from the fault, but further down the stack. */
static bool has_staged_call(const struct walk *walk, const struct stack_trace *trace)
{
    const uint64_t *end = trace->frames + trace->depth;
    return !walk->was_interrupted && trace->depth > 1 && frame_id(end[-1]) >= MODULE_ID_LIMIT &&
           frame_id(end[-2]) < MODULE_ID_LIMIT &&
           guess_return_site(walk->registers.value[REGISTER_PC]) == SITE_PLANTED;
}

struct walk_limits {
    uint32_t max_frames;
    uint32_t thorough_frames; /* how many to walk by full CFI, which recovers every register */
    bool hides_libprof;
};

/* Adds the current frame to the trace, and moves to its caller. */
static enum walk_end visit_frame(struct unwinder *unwinder, struct walk_limits limits,
                                 struct stack_trace *trace)
{
    struct walk *walk = &unwinder->walk;
    uintptr_t pc = walk->registers.value[REGISTER_PC];
    bool ends_context = pc == residents.context_exit && pc;
    walk->was_interrupted |= ends_context;
    uintptr_t address = pc - !walk->was_interrupted;
    struct place place = locate(unwinder, address);
    enum credit credit = judge(walk, &place);
    if (credit == CREDIT_NONE)
        return WALK_BAD_FRAME;
    if (trace->depth == limits.max_frames)
        return WALK_TOO_DEEP;

    if (trace->depth || !limits.hides_libprof || !resident_holds(RESIDENT_LIBPROF, address))
        trace->frames[trace->depth++] = place.frame;
    if (credit == CREDIT_FULL)
        walk->confirmed_depth = trace->depth;
    if (ends_context)
        return WALK_COMPLETE;
    if (has_staged_call(walk, trace))
        return WALK_BAD_FRAME;
    enum walk_end end =
        step_to_caller(unwinder, address, place.rule, trace->depth < limits.thorough_frames);
    walk->was_interrupted = place.rule.kind == RULE_SIGNAL;
    return end;
}

/*
 * The outer part of a stack seldom changes between samples. Looking its rules up by the stack
 * pointer touches a page or two, and need not wait for each return address to be read.
 */
static inline bool recall_rule(struct unwinder *unwinder, uintptr_t sp, uint64_t frame,
                               union rule *rule)
{
    struct recent_rule *recent = &unwinder->recent_rules[sp / STACK_ALIGNMENT % RECENT_RULE_COUNT];
    *rule = recent->rule;
    if (__builtin_expect(recent->frame == frame, true))
        return true;
    if (!rule_cache_get(frame, rule) || !rule->is_return_site ||
        (rule->kind != RULE_SP && rule->kind != RULE_FP))
        return false;
    *recent = (struct recent_rule){frame, *rule};
    return true;
}

/*
 * Does what visit_frame would for a run of ordinary callers in one module, and stops at the first
 * frame that needs anything more. Nearly all of a walk's time is spent here.
 */
__attribute__((noinline)) static uint64_t *visit_cached_run(struct unwinder *unwinder,
                                                            struct module_span module,
                                                            uint64_t *frames, uint64_t *limit)
{
    struct walk *walk = &unwinder->walk;
    uintptr_t *value = walk->registers.value;
    uintptr_t pc = value[REGISTER_PC], sp = value[REGISTER_SP], fp = value[REGISTER_FP];
    uint64_t frame_less_pc = frame_make(module.id, 0) - module.start - 1;
    uintptr_t lowest = walk->stack.start, room = walk->stack.end - lowest - WORD_SIZE;
    union rule rule;
    while (frames < limit && module_span_holds(module, pc - 1) &&
           recall_rule(unwinder, sp, pc + frame_less_pc, &rule)) {
        uintptr_t caller_sp =
            (__builtin_expect(rule.kind == RULE_FP, false) ? fp : sp) + rule.frame_size;
        uintptr_t pc_slot = caller_sp - WORD_SIZE, fp_slot = caller_sp + rule.saved_fp;
        if (caller_sp <= sp || pc_slot - lowest > room || fp_slot - lowest > room)
            break;
        *frames++ = pc + frame_less_pc;
        uintptr_t saved_fp = word_at(fp_slot);
        fp = rule.saved_fp ? saved_fp : fp;
        pc = word_at(pc_slot);
        sp = caller_sp;
    }
    value[REGISTER_PC] = pc, value[REGISTER_SP] = sp, value[REGISTER_FP] = fp;
    return frames;
}

static void visit_cached_frames(struct unwinder *unwinder, struct walk_limits limits,
                                struct stack_trace *trace)
{
    struct walk *walk = &unwinder->walk;
    if (walk->was_interrupted || !walk->stack.end || trace->depth <= limits.thorough_frames ||
        walk->registers.known != (REGISTERS_OF_FRAME | REGISTER_BIT(REGISTER_FP)))
        return;
    for (;;) {
        uintptr_t address = walk->registers.value[REGISTER_PC] - 1;
        struct module_span module = locate_module(unwinder, address);
        if (!module.id || has_runtime_code(module))
            return;
        uint64_t *start = trace->frames + trace->depth;
        uint64_t *end =
            visit_cached_run(unwinder, module, start, trace->frames + limits.max_frames);
        if (end != start)
            walk->confirmed_depth = trace->depth += end - start;
        if (module_span_holds(module, walk->registers.value[REGISTER_PC] - 1))
            return;
    }
}

static void walk_once(struct unwinder *unwinder, struct walk_limits limits,
                      struct stack_trace *trace)
{
    struct walk *walk = &unwinder->walk;
    uintptr_t leaf_sp = walk->registers.value[REGISTER_SP];
    memset(walk, 0, offsetof(struct walk, modules));
    walk->stack = thread_stack_above(unwinder->thread_stack, leaf_sp);
    walk->was_interrupted = !limits.hides_libprof;
    trace->depth = 0;
    while ((trace->end = visit_frame(unwinder, limits, trace)) == WALK_GOES_ON)
        visit_cached_frames(unwinder, limits, trace);

    if (trace->end == WALK_COMPLETE && !readable_covers(unwinder->thread_stack, leaf_sp, 1))
        thread_stack_learn(&unwinder->thread_stack, leaf_sp, &walk->registers);
    if (trace->end != WALK_TOO_DEEP && trace->depth > walk->confirmed_depth) {
        trace->depth = walk->confirmed_depth;
        trace->end = WALK_NO_RULE;
    }
}

/*
 * Cached rules recover only the frame pointer. The rare frame that hangs on another register, as
 * the loader's lazy binding does, has the walk begun again with more care up to that frame.
 */
static void walk_from(struct unwinder *unwinder, const ucontext_t *context, uint32_t max_frames,
                      struct stack_trace *trace)
{
    struct walk_limits limits = {max_frames < STACK_DEPTH_MAX ? max_frames : STACK_DEPTH_MAX, 0,
                                 !context};
    valgrind_mute(true); /* a guess may rest on bytes that the program never set */
    for (;;) {
        if (context)
            registers_from_context(&unwinder->walk.registers, context);
        else
            registers_of_caller(&unwinder->walk.registers);
        walk_once(unwinder, limits, trace);
        if (!unwinder->walk.lacks_register || trace->depth < limits.thorough_frames)
            break;
        limits.thorough_frames = 2 * trace->depth + 1;
    }
    valgrind_mute(false);
}

void unwinder_reset(struct unwinder *unwinder)
{
    unwinder->thread_stack = (struct readable){0, 0};
}

void unwind_signal(struct unwinder *unwinder, const ucontext_t *context, uint32_t max_frames,
                   struct stack_trace *trace)
{
    walk_from(unwinder, context, max_frames, trace);
}

void unwind_here(struct unwinder *unwinder, uint32_t max_frames, struct stack_trace *trace)
{
    walk_from(unwinder, NULL, max_frames, trace);
}
