#include "unwind/recover.h"

#include "unwind/guess.h"
#include "unwind/infer.h"
#include "unwind/locate.h"
#include "unwind/rules.h"
#include "unwind/stack_search.h"
#include "unwind/step.h"

/*
 * Code outside modules gets a short search: its rules are seldom reused, and nearly all of it has
 * frame pointers to fall back on.
 */
#define JIT_BUDGET 256

#define FREE_REPEATS   256
#define REPEAT_SPACING 64

/* Inferred rules share the rule cache. These bits are in no other key. */
#define KEY_INFERRED (FRAME_HAS_ID | UINT64_C(1) << 62)
#define KEY_BARE     (UINT64_C(1) << 61)

static uint64_t inferred_key(struct code_site site)
{
    return site.frame | KEY_INFERRED | (frame_id(site.frame) ? 0 : KEY_BARE);
}

static uint32_t budget_for(struct code_site site)
{
    return site_is_in_module(site) ? INFER_BUDGET : JIT_BUDGET;
}

static void begin_guessing(struct walker *walker)
{
    struct walk *walk = &walker->walk;
    if (walk->has_guessed)
        return;
    walk->has_guessed = true;
    walk->stack = (struct view){0}; /* a wild pointer could find a guard page within the stack */
    code_path_init(&walker->emulator.path, walk->space);
}

static bool can_be_return_address(struct walker *walker, uintptr_t pc)
{
    struct address_space *space = walker->walk.space;
    struct code_site site = locate(walker, pc - 1, false);
    if (site.rule.is_return_site || (pc && pc == space->context_exit))
        return true;
    if (site.rule.kind != RULE_NONE)
        return false;
    return (site_is_in_module(site) ? is_root_site(walker, pc)
                                    : guess_return_site(space, pc) == SITE_AFTER_CALL) ||
           guess_is_signal_return(space, pc);
}

/* Steps only if the rule leads to a return address. RULE_EMULATED needs the emulator's results. */
static enum walk_end try_rule(struct walker *walker, union rule rule)
{
    struct walk *walk = &walker->walk;
    if (rule.kind == RULE_SIGNAL)
        return step_over_signal(walker);
    if (rule.kind == RULE_STOP && search_other_stack(walker, &walker->caller))
        return step_to(walk, CFI_OK, &walker->caller);
    if (!rule_is_plain(rule) && rule.kind != RULE_EMULATED)
        return rule.kind == RULE_OUTERMOST ? WALK_COMPLETE : WALK_NO_RULE;
    walker->before_guess = walk->registers;
    enum walk_end end =
        rule.kind == RULE_EMULATED ? step_by_emulation(walker) : step_by_rule(walk, rule);
    if (end != WALK_GOES_ON || can_be_return_address(walker, walk->registers.value[REGISTER_PC]))
        return end;
    walk->registers = walker->before_guess;
    return WALK_NO_RULE;
}

static bool has_failed(enum walk_end end)
{
    return end != WALK_GOES_ON && end != WALK_COMPLETE;
}

/*
 * Infers a rule from a path to a return. A path through a call that may never return is used only
 * if there is no other, and sets `is_doubtful`.
 */
static union rule infer(struct walker *walker, struct code_site site, bool *is_doubtful)
{
    uintptr_t pc = walker->walk.registers.value[REGISTER_PC];
    union rule rule = infer_from_return(&walker->emulator, pc, budget_for(site), false);
    *is_doubtful = rule.kind == RULE_NONE && walker->emulator.path.dead_end_count;
    if (*is_doubtful)
        return infer_from_return(&walker->emulator, pc, budget_for(site), true);
    /* A caller that seems to have no frame suggests that its own call never returns. */
    *is_doubtful =
        !walker->walk.was_interrupted && rule.kind == RULE_SP && rule.frame_size == CALL_PUSH_SIZE;
    return rule;
}

static union rule rule_from_code(struct walker *walker, struct code_site site, bool *is_doubtful)
{
    struct walk *walk = &walker->walk;
    uintptr_t pc = walk->registers.value[REGISTER_PC];
    if (((site_is_in_module(site) || !walk->was_interrupted) &&
         guess_is_signal_return(walk->space, pc)) ||
        (site_is_in_module(site) && walk->was_interrupted &&
         guess_is_signal_return(walk->space, pc - SIGNAL_RETURN_SETUP_SIZE)))
        return (union rule){.kind = RULE_SIGNAL};
    if (!walk->was_interrupted && site_is_in_module(site) && is_root_site(walker, pc))
        return (union rule){.kind = RULE_OUTERMOST};
    /* An address in no module that follows no call may not even be code. */
    if (!walk->was_interrupted && !site_is_in_module(site) &&
        guess_return_site(walk->space, pc) != SITE_AFTER_CALL)
        return (union rule){.kind = RULE_NONE};
    union rule rule = infer(walker, site, is_doubtful);
    return rule.kind != RULE_STOP || site_is_in_module(site) ? rule
                                                             : (union rule){.kind = RULE_NONE};
}

/*
 * A jump through a register is a tail call or a switch. At a switch, a function that has locals
 * has aligned the stack for its own calls; at a tail call the return address puts it out of line.
 * On Arm the stack is always aligned, and only the release of a frame shows a tail call.
 */
static bool is_at_tail_call(struct walker *walker, union rule *rule)
{
    const uintptr_t *value = walker->walk.registers.value;
    union rule tail = infer_from_tail_call(&walker->emulator, value[REGISTER_PC]);
    if (tail.kind != RULE_SP || (value[REGISTER_SP] + tail.frame_size) % STACK_ALIGNMENT ||
        !tail.frame_size)
        return false;
    *rule = tail;
    return true;
}

/* Tries each way to make a rule, and leaves in `rule` what is worth caching. */
static enum walk_end step_by_new_rule(struct walker *walker, struct code_site site,
                                      union rule *rule)
{
    struct walk *walk = &walker->walk;
    bool is_in_module = site_is_in_module(site), is_doubtful = false;
    *rule = rule_from_code(walker, site, &is_doubtful);
    if (!is_in_module)
        return try_rule(walker, *rule);
    enum walk_end end = is_doubtful ? WALK_NO_RULE : try_rule(walker, *rule);
    if (end != WALK_NO_RULE || walk->lacks_register || rule->kind == RULE_STOP ||
        !walk_knows(walk, REGISTER_SP))
        return end;
    union rule found = search_by_frame_size(walker);
    if (found.kind != RULE_SP && rule->kind == RULE_NONE && is_at_tail_call(walker, rule))
        return try_rule(walker, *rule);
    if (found.kind == RULE_SP)
        *rule = found;
    else if (!is_doubtful || rule->kind == RULE_EMULATED)
        return found.kind == RULE_STOP ? WALK_UNREADABLE : end;
    return try_rule(walker, *rule);
}

static enum walk_end step_by_cached_rule(struct walker *walker, struct code_site site,
                                         union rule rule, bool is_thorough)
{
    bool is_plain = rule_is_plain(rule), is_doubtful;
    if (rule.kind != RULE_EMULATED && !(is_plain && is_thorough))
        return try_rule(walker, rule);
    union rule again = infer(walker, site, &is_doubtful);
    if (again.bits == rule.bits)
        return try_rule(walker, (union rule){.kind = RULE_EMULATED});
    return is_plain ? try_rule(walker, rule) : WALK_NO_RULE;
}

/*
 * A search depends on what lies on the stack, so one that failed may succeed at a later sample.
 * Some never will, and so these repeats thin out.
 */
static bool may_search_again(struct walker *walker, union rule cached)
{
    if (walker->walk.lacks_register || (cached.kind != RULE_NONE && cached.kind != RULE_SP))
        return false;
    return ++walker->repeated_searches < FREE_REPEATS ||
           walker->repeated_searches % REPEAT_SPACING == 0;
}

static enum walk_end step_by_inference(struct walker *walker, struct code_site site,
                                       bool is_thorough)
{
    struct rule_cache *cache = walker->walk.space->rules;
    bool is_in_module = site_is_in_module(site);
    /* A JIT may put other code at an address. Then a rule that fails there is made again. */
    bool is_cached = is_in_module || !walker->walk.was_interrupted;
    union rule rule;
    enum walk_end end;
    if (is_cached && rule_cache_get(cache, inferred_key(site), &rule)) {
        end = step_by_cached_rule(walker, site, rule, is_thorough);
        if (end != WALK_NO_RULE ||
            !(is_in_module ? may_search_again(walker, rule) : rule.kind == RULE_SP))
            return end;
    }
    end = step_by_new_rule(walker, site, &rule);
    if (is_cached && end != WALK_UNREADABLE)
        rule_cache_put(cache, inferred_key(site), rule);
    return end;
}

/* On Arm a frame record of zeros ends the chain. The first frame under musl has one. */
static bool has_last_record(struct walk *walk)
{
    uintptr_t sp = walk->registers.value[REGISTER_SP], fp, link;
    return walk->registers.value[REGISTER_FP] == sp && HAS_LINK_REGISTER &&
           !walk->was_interrupted && walk_knows(walk, REGISTER_SP) &&
           walk_knows(walk, REGISTER_FP) && walk_read_word(walk, sp, &fp) &&
           walk_read_word(walk, sp + WORD_SIZE, &link) && !fp && !address_unsigned(link);
}

enum walk_end recover_without_rule(struct walker *walker, struct code_site site, bool is_thorough)
{
    struct walk *walk = &walker->walk;
    /* The loader's entry point has no CFI. */
    if (space_is_at_entry(walk->space, walk->registers.value[REGISTER_SP]) || has_last_record(walk))
        return WALK_COMPLETE;
    begin_guessing(walker);
    enum walk_end end = step_by_inference(walker, site, is_thorough);
    if (!has_failed(end) || (walk->lacks_register && !is_thorough))
        return end;
    union rule rule = guess_rule(walk);
    if (rule.kind == RULE_STOP)
        return end;
    end = step_by_rule(walk, rule);
    /* On Arm the frame pointer may point anywhere in a frame, so the sp is only a lower bound. */
    if (HAS_LINK_REGISTER && rule.kind == RULE_FP && end == WALK_GOES_ON)
        walk->registers.known &= ~REGISTER_BIT(REGISTER_SP);
    return end;
}

/*
 * Follows a path from the function's entry to the pc. If none is found, a path to any call in the
 * function will do. 0 if neither gives a fixed size.
 */
static int32_t frame_size_from_entry(struct walker *walker, uintptr_t entry)
{
    struct goal here = {.address = walker->walk.registers.value[REGISTER_PC]};
    union rule rule = infer_from_entry(&walker->emulator, entry, here);
    if (rule.kind == RULE_NONE)
        rule = infer_from_entry(&walker->emulator, entry, (struct goal){.flow = FLOW_CALL});
    return rule.kind == RULE_SP ? rule.frame_size : 0;
}

enum walk_end recover_without_frame_pointer(struct walker *walker, struct code_site site,
                                            uintptr_t address)
{
    struct walk *walk = &walker->walk;
    if (!cfi_for_address(walk->space, &walker->cfi, address))
        return WALK_NO_RULE;
    uintptr_t entry = walker->cfi.fde.start;
    begin_guessing(walker);
    int32_t saved_fp = site.rule.saved_fp, saved_pc = rule_saved_pc(site.rule);
    int32_t size = frame_size_from_entry(walker, entry), slot;
    enum walk_end end =
        size ? try_rule(walker, rule_make(RULE_SP, size, saved_fp, saved_pc)) : WALK_NO_RULE;
    if (end == WALK_NO_RULE && (end = search_by_entry(walker, entry, &slot)) == WALK_GOES_ON)
        return try_rule(walker, rule_make(RULE_SP, slot - saved_pc, saved_fp, saved_pc));
    return end;
}

/*
 * Whether a return address is one that coroutine libraries put at the root of a stack: 0, a value
 * that is no address, or the entry of a function (one that aborts).
 */
static bool marks_root(struct walker *walker, uintptr_t return_address)
{
    return !return_address || (intptr_t)return_address < 0 ||
           (locate_module(&walker->walk, return_address).size &&
            cfi_for_address(walker->walk.space, &walker->cfi, return_address) &&
            walker->cfi.fde.start == return_address);
}

enum walk_end recover_from_bad_caller(struct walker *walker, struct code_site site)
{
    struct walk *walk = &walker->walk;
    if (!site_is_in_module(site))
        return WALK_BAD_FRAME;
    begin_guessing(walker);
    bool is_doubtful;
    union rule inferred = infer(walker, site, &is_doubtful);
    if (is_doubtful)
        inferred.kind = RULE_NONE;
    if (try_rule(walker, inferred) == WALK_GOES_ON)
        return WALK_GOES_ON;

    /*
     * The frame may be a root. If a rule could be inferred, it must agree with the CFI's. Code that
     * never returns has no inferred rule to compare.
     */
    if ((!rule_is_plain(inferred) && inferred.kind != RULE_NONE) || !rule_is_plain(site.rule) ||
        (inferred.kind == site.rule.kind && inferred.frame_size != site.rule.frame_size))
        return WALK_BAD_FRAME;
    walker->before_guess = walk->registers;
    bool is_root = step_by_rule(walk, site.rule) == WALK_GOES_ON &&
                   walk->registers.value[REGISTER_SP] % STACK_ALIGNMENT == 0 &&
                   marks_root(walker, walk->registers.value[REGISTER_PC]);
    walk->registers = walker->before_guess;
    return is_root ? WALK_COMPLETE : WALK_BAD_FRAME;
}
