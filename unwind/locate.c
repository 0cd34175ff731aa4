#include "unwind/locate.h"

#include "unwind/rules.h"

struct module_span locate_module(struct walk *walk, uintptr_t address)
{
    for (uint32_t index = 0; index < walk->modules_met && index < WALK_MODULES_KEPT; index++)
        if (module_span_holds(walk->modules[index], address))
            return walk->modules[index];
    struct module_span span = walk->space->find_module(walk->space, address, walk->has_guessed);
    if (span.size)
        walk->modules[walk->modules_met++ % WALK_MODULES_KEPT] = span;
    return span;
}

static union rule module_rule(struct walker *walker, uint64_t frame, uintptr_t address,
                              bool was_interrupted)
{
    struct address_space *space = walker->walk.space;
    struct cfi *cfi = &walker->cfi;
    union rule rule;
    if (!frame_id(frame))
        return rule_from_module(space, cfi, address);
    if (was_interrupted ? rule_cache_get_near(space->rules, frame, &rule)
                        : rule_cache_get(space->rules, frame, &rule))
        return rule;

    rule = rule_from_module(space, cfi, address);
    if (was_interrupted)
        rule_cache_put_near(space->rules, frame, address - cfi->row_start, cfi->row_end - address,
                            rule);
    else
        rule_cache_put(space->rules, frame, rule);
    return rule;
}

struct code_site locate(struct walker *walker, uintptr_t address, bool was_interrupted)
{
    struct address_space *space = walker->walk.space;
    struct code_site site;
    bool has_rule = space->find_runtime_code && space->find_runtime_code(space, address, &site);
    if (has_rule && site.frame)
        return site;

    struct module_span module = locate_module(&walker->walk, address);
    uint64_t frame =
        module.id ? frame_make(module.id, address - module.start) : address & ~FRAME_HAS_ID;
    if (has_rule)
        return (struct code_site){frame, site.rule};
    return (struct code_site){frame, module.size
                                         ? module_rule(walker, frame, address, was_interrupted)
                                         : (union rule){.kind = RULE_NONE}};
}
