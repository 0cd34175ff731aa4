#include "unwind/walk.h"

#include "unwind/guess.h"
#include "unwind/locate.h"
#include "unwind/recover.h"
#include "unwind/rules.h"
#include "unwind/staged_call.h"
#include "unwind/step.h"

#include <sys/param.h>

enum credit {
    CREDIT_NONE,
    CREDIT_PROVISIONAL,
    CREDIT_FULL
};

/* How far to believe that the current frame is a real one. */
static enum credit judge(const struct walk *walk, struct code_site site)
{
    if (walk->was_interrupted || site.rule.is_return_site)
        return CREDIT_FULL;
    if (site.rule.kind != RULE_NONE)
        return CREDIT_NONE;
    uintptr_t pc = walk->registers.value[REGISTER_PC];
    enum return_site verdict = guess_return_site(walk->space, pc);
    if (verdict != SITE_PLANTED)
        return verdict == SITE_AFTER_CALL ? CREDIT_FULL : CREDIT_NONE;
    /* A JIT plants addresses under its own frames. Under code that has a rule, one is junk. */
    return walk->guessed_depth == walk->confirmed_depth || site_is_in_module(site) ||
                   guess_is_signal_return(walk->space, pc)
               ? CREDIT_PROVISIONAL
               : CREDIT_NONE;
}

/* What to do differently, after a walk that failed. */
struct walk_plan {
    uint32_t max_frames;
    uint32_t thorough_frames; /* how many to walk by full CFI, which recovers every register */
    uint32_t suspect_depth;   /* of a frame whose rule gave a caller that cannot be one; or 0 */
};

static enum walk_end step(struct walker *walker, struct code_site site, uintptr_t address,
                          bool is_thorough)
{
    switch (site.rule.kind) {
    case RULE_FP:
        if (!walk_knows(&walker->walk, REGISTER_FP))
            return recover_without_frame_pointer(walker, site, address);
        __attribute__((fallthrough));
    case RULE_SP:
        if (is_thorough && walk_knows(&walker->walk, REGISTER_SP) &&
            cfi_for_address(walker->walk.space, &walker->cfi, address))
            return step_by_cfi(walker);
        return step_by_rule(&walker->walk, site.rule);
    case RULE_SIGNAL:
        if (HAS_LINK_REGISTER) /* where its trampoline has CFI, that leaves out the pc */
            return step_over_signal(walker);
        __attribute__((fallthrough));
    case RULE_CFI:
        return cfi_for_address(walker->walk.space, &walker->cfi, address) ? step_by_cfi(walker)
                                                                          : WALK_NO_RULE;
    case RULE_OUTERMOST:
        return WALK_COMPLETE;
    case RULE_STOP:
        return WALK_NO_RULE;
    default:
        return recover_without_rule(walker, site, is_thorough);
    }
}

/* Whether the last frame is a runtime's own, and the one before it is native. */
static bool has_entered_runtime(const struct stack_trace *trace)
{
    const uint64_t *end = trace->frames + trace->depth;
    return trace->depth > 1 && frame_id(end[-1]) > RULE_CACHE_ID_MAX &&
           frame_id(end[-2]) <= RULE_CACHE_ID_MAX;
}

/* Adds the current frame to the trace, and moves to its caller. */
static enum walk_end visit_frame(struct walker *walker, const struct walk_request *request,
                                 struct walk_plan plan, struct stack_trace *trace)
{
    struct walk *walk = &walker->walk;
    uintptr_t pc = walk->registers.value[REGISTER_PC];
    bool ends_context = pc == walk->space->context_exit && pc;
    walk->was_interrupted |= ends_context;
    uintptr_t address = pc - !walk->was_interrupted;
    struct code_site site = locate(walker, address, walk->was_interrupted);
    enum credit credit = judge(walk, site);
    if (credit == CREDIT_NONE)
        return WALK_BAD_FRAME;
    if (trace->depth == plan.max_frames)
        return WALK_TOO_DEEP;

    if (trace->depth || !address_range_holds(request->hidden, address)) {
        if (trace->stack_pointers)
            trace->stack_pointers[trace->depth] = walk->registers.value[REGISTER_SP];
        trace->frames[trace->depth++] = site.frame;
    }
    if (credit == CREDIT_FULL) {
        walk->confirmed_depth = trace->depth;
        if (site.rule.kind == RULE_NONE)
            walk->guessed_depth = trace->depth;
    }
    if (ends_context)
        return WALK_COMPLETE;
    bool is_suspect = plan.suspect_depth && trace->depth == plan.suspect_depth;
    if (has_entered_runtime(trace) && staged_call_undo(walk, is_suspect)) {
        site = locate(walker, walk->registers.value[REGISTER_PC], true);
        trace->frames[trace->depth - 1] = site.frame;
        is_suspect = false;
    }
    enum walk_end end = is_suspect
                            ? recover_from_bad_caller(walker, site)
                            : step(walker, site, address, trace->depth < plan.thorough_frames);
    if (end == WALK_COMPLETE && site_is_in_module(site) &&
        walk->confirmed_depth + 1 == trace->depth)
        walk->confirmed_depth++; /* often no call precedes a root's address */
    walk->was_interrupted = site.rule.kind == RULE_SIGNAL || walk->has_left_handler;
    walk->has_left_handler = false;
    return end;
}

/*
 * A small cache in front of the rule cache, indexed by stack pointer, since the outer part of a
 * stack seldom changes between samples. It spans only a page or two, and the processor can start
 * each lookup before the return address has been loaded.
 */
static inline bool learn_rule(struct walker *walker, uint64_t frame, struct recent_rule *recent)
{
    union rule rule;
    if (!rule_cache_get(walker->walk.space->rules, frame, &rule) || !rule.is_return_site ||
        !rule_is_plain(rule) || !rule_saved_pc(rule))
        return false;
    struct recent_rule learnt = {frame, rule.frame_size, rule.saved_fp, rule_saved_pc(rule),
                                 rule.kind == RULE_FP};
    if (learnt.frame_size != rule.frame_size || learnt.saved_fp != rule.saved_fp ||
        learnt.saved_pc != rule_saved_pc(rule))
        return false;
    *recent = learnt;
    return true;
}

/*
 * Does what visit_frame would for a run of ordinary callers in one module, and stops at the first
 * frame that needs anything more. Nearly all of a walk's time is spent here.
 */
__attribute__((always_inline)) static inline uint64_t *
visit_cached_run(struct walker *walker, struct module_span module, struct view stack,
                 uint64_t *frames, const uint64_t *limit, uintptr_t *stack_pointers)
{
    uintptr_t *value = walker->walk.registers.value;
    uintptr_t pc = value[REGISTER_PC], sp = value[REGISTER_SP], fp = value[REGISTER_FP];
    uint64_t frame_less_pc = frame_make(module.id, 0) - module.start - 1;
    uintptr_t room = stack.size - WORD_SIZE;
    while (frames < limit && module_span_holds(module, pc - 1)) {
        struct recent_rule *rule = &walker->recent_rules[sp / STACK_ALIGNMENT % RECENT_RULE_COUNT];
        if (__builtin_expect(rule->frame != pc + frame_less_pc, false) &&
            !learn_rule(walker, pc + frame_less_pc, rule))
            break;
        uintptr_t caller_sp =
            (__builtin_expect(rule->is_by_fp, false) ? fp : sp) + rule->frame_size;
        intptr_t fp_offset = rule->saved_fp;
        uintptr_t pc_slot =
            caller_sp + (HAS_LINK_REGISTER ? rule->saved_pc : RETURN_ADDRESS_OFFSET);
        uintptr_t fp_slot = caller_sp + fp_offset;
        if (caller_sp <= sp || pc_slot - stack.start > room || fp_slot - stack.start > room)
            break;
        *frames++ = pc + frame_less_pc;
        if (stack_pointers)
            *stack_pointers++ = sp;
        uintptr_t saved_fp = view_word(stack, fp_slot);
        fp = fp_offset ? saved_fp : fp;
        pc = address_unsigned(view_word(stack, pc_slot));
        sp = caller_sp;
    }
    value[REGISTER_PC] = pc, value[REGISTER_SP] = sp, value[REGISTER_FP] = fp;
    return frames;
}

/* Returns the new depth. The loop is compiled twice, so that the usual walk pays for no option. */
__attribute__((noinline)) static uint32_t visit_module(struct walker *walker,
                                                       struct module_span module,
                                                       uint32_t max_frames,
                                                       struct stack_trace *trace)
{
    struct view stack = walker->walk.stack;
    uint64_t *frames = trace->frames + trace->depth, *limit = trace->frames + max_frames;
    uintptr_t *stack_pointers = trace->stack_pointers ? trace->stack_pointers + trace->depth : NULL;
    if (!stack_pointers && (uintptr_t)stack.data == stack.start)
        frames = visit_cached_run(walker, module, view_in_place(stack.start, stack.size), frames,
                                  limit, NULL);
    else
        frames = visit_cached_run(walker, module, stack, frames, limit, stack_pointers);
    return frames - trace->frames;
}

static void visit_cached_frames(struct walker *walker, struct walk_plan plan,
                                struct stack_trace *trace)
{
    struct walk *walk = &walker->walk;
    if (walk->was_interrupted || walk->stack.size < WORD_SIZE ||
        trace->depth <= plan.thorough_frames ||
        walk->registers.known != (REGISTERS_OF_FRAME | REGISTER_BIT(REGISTER_FP)))
        return;
    for (;;) {
        uintptr_t address = walk->registers.value[REGISTER_PC] - 1;
        struct module_span module = locate_module(walk, address);
        if (!module.id ||
            (walk->space->has_runtime_code && walk->space->has_runtime_code(walk->space, module)))
            return;
        uint32_t limit =
            trace->depth < plan.suspect_depth ? plan.suspect_depth - 1 : plan.max_frames;
        uint32_t depth = visit_module(walker, module, limit, trace);
        if (depth != trace->depth)
            walk->confirmed_depth = trace->depth = depth;
        if (module_span_holds(module, walk->registers.value[REGISTER_PC] - 1))
            return;
    }
}

/* Returns whether it ended at a caller that cannot be one. */
static bool walk_once(struct walker *walker, const struct walk_request *request,
                      struct walk_plan plan, struct stack_trace *trace)
{
    struct walk *walk = &walker->walk;
    memset(walk, 0, offsetof(struct walk, modules));
    walk->space = request->space;
    walk->stack = request->stack;
    walk->registers = request->registers;
    walk->was_interrupted = !request->is_return_address;
    trace->depth = 0;
    while ((trace->end = visit_frame(walker, request, plan, trace)) == WALK_GOES_ON)
        visit_cached_frames(walker, plan, trace);

    if (trace->end == WALK_TOO_DEEP || trace->depth == walk->confirmed_depth)
        return trace->end == WALK_BAD_FRAME;
    trace->depth = walk->confirmed_depth;
    trace->end = WALK_NO_RULE;
    return true;
}

/*
 * Cached rules recover only the frame pointer. A rare frame needs another register, as the loader's
 * lazy binding does. Then the walk starts again, and runs the full CFI up to that frame. It also
 * starts again, once, to take a closer look at a frame whose rule led nowhere.
 */
void walk_stack(struct walker *walker, const struct walk_request *request,
                struct stack_trace *trace)
{
    const struct walk *walk = &walker->walk;
    struct walk_plan plan = {.max_frames = MIN(request->max_frames, STACK_DEPTH_MAX)};
    for (;;) {
        bool has_bad_caller = walk_once(walker, request, plan, trace);
        if (trace->end == WALK_COMPLETE)
            return;
        if (walk->lacks_register && trace->depth >= plan.thorough_frames)
            plan.thorough_frames = 2 * trace->depth + 1;
        else if (has_bad_caller && !plan.suspect_depth && trace->depth > walk->guessed_depth)
            plan.suspect_depth = trace->depth;
        else
            break;
    }
    /* A caller that was guessed stays only if its own caller was found. */
    if (walk->guessed_depth && trace->depth == walk->guessed_depth + 1 &&
        (trace->end == WALK_NO_RULE || trace->end == WALK_BAD_FRAME))
        trace->depth--;
}
