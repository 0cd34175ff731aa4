#include "libprof/signal/stack/locate.h"

#include "libprof/signal/modules/jit_index.h"
#include "libprof/signal/modules/jit_table.h"
#include "libprof/signal/stack/rules.h"

struct module_span locate_module(struct unwinder *unwinder, uintptr_t address)
{
    struct walk *walk = &unwinder->walk;
    for (uint32_t index = 0; index < walk->modules_met && index < WALK_MODULES_KEPT; index++)
        if (module_span_holds(walk->modules[index], address))
            return walk->modules[index];
    struct module_span span = module_find(address, walk->has_guessed, &unwinder->module_scratch);
    if (span.size)
        walk->modules[walk->modules_met++ % WALK_MODULES_KEPT] = span;
    return span;
}

bool has_runtime_code(struct module_span module)
{
    const struct jit_node *root = atomic_load(&jit_index.by_address);
    const struct jit_code *last =
        root ? jit_tree_floor(root, module.start + module.size - 1) : NULL;
    return last && last->start + last->length > module.start;
}

static union rule module_rule(struct unwinder *unwinder, uint64_t frame, uintptr_t address)
{
    struct cfi *cfi = &unwinder->cfi;
    bool is_anywhere = unwinder->walk.was_interrupted;
    union rule rule;
    if (!frame_id(frame))
        return rule_from_module(cfi, address);
    if (is_anywhere ? rule_cache_get_near(frame, &rule) : rule_cache_get(frame, &rule))
        return rule;

    rule = rule_from_module(cfi, address);
    if (is_anywhere)
        rule_cache_put_near(frame, address - cfi->row_start, cfi->row_end - address, rule);
    else
        rule_cache_put(frame, rule);
    return rule;
}

struct place locate(struct unwinder *unwinder, uintptr_t address)
{
    struct jit_match match;
    bool is_jit = jit_find(address, &match);
    if (is_jit && match.frame)
        return (struct place){match.frame, rule_from_runtime(&match.rule)};

    struct place place = {address & ~FRAME_HAS_ID, {.kind = RULE_NONE}};
    struct module_span module = locate_module(unwinder, address);
    if (module.id)
        place.frame = frame_make(module.id, address - module.start);
    if (is_jit)
        place.rule = rule_from_runtime(&match.rule);
    else if (module.size)
        place.rule = module_rule(unwinder, place.frame, address);
    return place;
}
