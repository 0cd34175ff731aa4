#include "libprof/signal/unwind.h"

#include "libprof/signal/cfi_step.h"
#include "libprof/signal/guess.h"
#include "libprof/signal/jit_table.h"
#include "libprof/signal/resident.h"
#include "libprof/signal/rules.h"
#include "libprof/signal/thread_stack.h"

#define WALK_GOES_ON       WALK_END_COUNT
#define STACK_SWITCHES_MAX 16

/* Samples land on any instruction, so a rule that holds for a whole block is cached just once. */
#define BLOCK_SIZE     64
#define BLOCK_KEY_FLAG ((uint64_t)1 << 62)

/* A frame as the sample will have it, and how to leave it. */
struct place {
    uint64_t frame;
    union rule rule;
};

static bool span_holds(struct module_span span, uintptr_t address)
{
    return address - span.start < span.size;
}

/* Brings the module of `address` to the front. Each is checked once a walk, not once a frame. */
static bool enter_module(struct unwinder *unwinder, uintptr_t address)
{
    struct walk *walk = &unwinder->walk;
    struct module_span span = {0};
    for (int index = 0; index < WALK_MODULES_REMEMBERED && !span_holds(span, address); index++)
        span = walk->modules[index];
    if (!span_holds(span, address) &&
        !module_find(address, walk->has_guessed, &unwinder->module_scratch, &span))
        return false;
    struct module_span moved = span;
    for (int index = 0; index < WALK_MODULES_REMEMBERED; index++) {
        struct module_span displaced = walk->modules[index];
        walk->modules[index] = moved;
        if (displaced.start == span.start)
            break;
        moved = displaced;
    }
    return true;
}

static union rule module_rule(struct unwinder *unwinder, uint64_t frame, uintptr_t address)
{
    bool by_block = unwinder->walk.was_interrupted;
    uint64_t block_key = (frame & -BLOCK_SIZE) | BLOCK_KEY_FLAG;
    union rule rule;
    if (frame_id(frame) &&
        ((by_block && rule_cache_get(block_key, &rule)) || rule_cache_get(frame, &rule)))
        return rule;

    rule = rule_from_module(&unwinder->cfi, address);
    uintptr_t block = address & -BLOCK_SIZE;
    by_block &= unwinder->cfi.row_start <= block && block + BLOCK_SIZE <= unwinder->cfi.row_end;
    if (frame_id(frame))
        rule_cache_put(by_block ? block_key : frame, rule);
    return rule;
}

static struct place locate(struct unwinder *unwinder, uintptr_t address)
{
    struct jit_match match;
    bool is_jit = jit_find(address, &match);
    if (is_jit && match.frame)
        return (struct place){match.frame, rule_from_runtime(&match.rule)};

    struct place place = {address & ~FRAME_HAS_ID, {.kind = RULE_NONE}};
    bool in_module = enter_module(unwinder, address);
    struct module_span module = unwinder->walk.modules[0];
    if (in_module && module.id)
        place.frame = frame_make(module.id, address - module.start);
    if (is_jit)
        place.rule = rule_from_runtime(&match.rule);
    else if (in_module)
        place.rule = module_rule(unwinder, place.frame, address);
    return place;
}

/* A caller's frame is higher on the stack, unless stacks were switched. Cycles run out of those. */
static bool can_be_caller(struct walk *walk, uintptr_t caller_sp)
{
    return caller_sp > walk->registers.value[REGISTER_SP] ||
           walk->stack_switches++ < STACK_SWITCHES_MAX;
}

static enum walk_end step_by_rule(struct walk *walk, union rule rule)
{
    uintptr_t *value = walk->registers.value;
    int base = rule.kind == RULE_SP ? REGISTER_SP : REGISTER_FP;
    if (!(walk->registers.known & REGISTER_BIT(base)))
        return WALK_NO_RULE;
    uintptr_t caller_sp = value[base] + rule.frame_size, pc, fp = value[REGISTER_FP];
    if (!readable_word(&walk->stack, caller_sp - WORD_SIZE, &pc) ||
        (rule.saved_fp && !readable_word(&walk->stack, caller_sp + rule.saved_fp, &fp)))
        return WALK_UNREADABLE;
    if (caller_sp == value[REGISTER_SP] || !can_be_caller(walk, caller_sp))
        return WALK_BAD_FRAME;
    value[REGISTER_PC] = pc;
    value[REGISTER_SP] = caller_sp;
    value[REGISTER_FP] = fp;
    walk->registers.known &= REGISTERS_OF_FRAME | REGISTER_BIT(REGISTER_FP);
    walk->registers.known |= rule.saved_fp ? REGISTER_BIT(REGISTER_FP) : 0;
    return WALK_GOES_ON;
}

static bool read_stack(void *stack, uintptr_t address, uintptr_t *word)
{
    return readable_word(stack, address, word);
}

/* By the row in `unwinder->cfi`. */
static enum walk_end step_by_cfi(struct unwinder *unwinder)
{
    struct walk *walk = &unwinder->walk;
    struct cfi_frame frame = {&walk->registers, read_stack, &walk->stack};
    enum cfi_status status = cfi_step(&unwinder->cfi, &frame, &unwinder->caller);
    walk->lacks_register = status == CFI_UNKNOWN_REGISTER;
    if (status != CFI_OK)
        return status == CFI_UNREADABLE ? WALK_UNREADABLE : WALK_NO_RULE;
    if (!can_be_caller(walk, unwinder->caller.value[REGISTER_SP]))
        return WALK_BAD_FRAME;
    walk->registers = unwinder->caller;
    return WALK_GOES_ON;
}

static enum walk_end step_by_guess(struct walk *walk)
{
    /* The loader's entry point has no CFI. */
    if (stack_is_at_process_entry(walk->registers.value[REGISTER_SP]))
        return WALK_COMPLETE;
    if (!walk->has_guessed) /* a wild pointer could find a guard page within the thread's stack */
        walk->stack = (struct readable){0, 0};
    walk->has_guessed = true;
    union rule rule = guess_rule(&walk->registers, walk->was_interrupted, &walk->stack);
    return rule.kind == RULE_STOP ? WALK_NO_RULE : step_by_rule(walk, rule);
}

static enum walk_end step(struct unwinder *unwinder, uintptr_t address, union rule rule,
                          bool keeps_all_registers)
{
    switch (rule.kind) {
    case RULE_SP:
    case RULE_FP:
        if (keeps_all_registers && cfi_for_address(&unwinder->cfi, address))
            return step_by_cfi(unwinder);
        return step_by_rule(&unwinder->walk, rule);
    case RULE_CFI:
    case RULE_SIGNAL:
        return cfi_for_address(&unwinder->cfi, address) ? step_by_cfi(unwinder) : WALK_NO_RULE;
    case RULE_OUTERMOST:
        return WALK_COMPLETE;
    case RULE_STOP:
        return WALK_NO_RULE;
    default:
        return step_by_guess(&unwinder->walk);
    }
}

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
    enum walk_end end = step(unwinder, address, place.rule, trace->depth < limits.thorough_frames);
    walk->was_interrupted = place.rule.kind == RULE_SIGNAL;
    return end;
}

static void walk_once(struct unwinder *unwinder, struct walk_limits limits,
                      struct stack_trace *trace)
{
    struct walk *walk = &unwinder->walk;
    uintptr_t leaf_sp = walk->registers.value[REGISTER_SP];
    memset(walk, 0, offsetof(struct walk, registers));
    walk->stack = thread_stack_above(unwinder->thread_stack, leaf_sp);
    walk->was_interrupted = !limits.hides_libprof;
    trace->depth = 0;
    do
        trace->end = visit_frame(unwinder, limits, trace);
    while (trace->end == WALK_GOES_ON);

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
