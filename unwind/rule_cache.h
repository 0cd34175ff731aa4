/*
 * A cache of rules, which threads and signal handlers can share without a lock.
 *
 * The key is a module's id and an offset in it, so a rule can never be applied to other code that
 * is later loaded at the same address, and nothing is ever invalidated.
 */
#ifndef UNWIND_RULE_CACHE_H
#define UNWIND_RULE_CACHE_H

#include "unwind/rule.h"

#include <stdatomic.h>

#define RULE_CACHE_SET_BITS 11
#define RULE_CACHE_WAYS     4
#define RULE_CACHE_ID_MAX   INT16_MAX /* the greatest id of a module that a key can hold */

/*
 * The seal is the key, exclusive-or a hash of the rule. Writers take no lock: if two of them tear
 * an entry, its seal matches no key, and it is a miss.
 */
struct cached_rule {
    _Atomic uint64_t seal;
    _Atomic uint64_t rule;
};

/* It starts as all zeros. */
struct rule_cache {
    _Alignas(64) struct cached_rule sets[1 << RULE_CACHE_SET_BITS][RULE_CACHE_WAYS];
};

static inline uint64_t rule_cache_mix(uint64_t value)
{
    return value * UINT64_C(0x9e3779b97f4a7c15);
}

static inline struct cached_rule *rule_cache_set(struct rule_cache *cache, uint64_t key)
{
    return cache->sets[rule_cache_mix(key) >> (64 - RULE_CACHE_SET_BITS)];
}

static inline uint64_t rule_cache_read(struct cached_rule *entry, union rule *rule)
{
    rule->bits = atomic_load_explicit(&entry->rule, memory_order_relaxed);
    return atomic_load_explicit(&entry->seal, memory_order_relaxed) ^ rule_cache_mix(rule->bits);
}

/* The key is a module's frame or a bare address, and not 0. */
static inline bool rule_cache_get(struct rule_cache *cache, uint64_t key, union rule *rule)
{
    struct cached_rule *set = rule_cache_set(cache, key);
    for (int way = 0; way < RULE_CACHE_WAYS; way++)
        if (__builtin_expect(rule_cache_read(&set[way], rule) == key, true))
            return true;
    return false;
}

void rule_cache_put(struct rule_cache *cache, uint64_t key, union rule rule);

/*
 * Samples land on any instruction, so for them a rule is cached with the range that it holds for:
 * from `before` bytes before the frame to `after` bytes after it. These ignore `is_return_site`.
 */
bool rule_cache_get_near(struct rule_cache *cache, uint64_t frame, union rule *rule);
void rule_cache_put_near(struct rule_cache *cache, uint64_t frame, uintptr_t before,
                         uintptr_t after, union rule rule);

#endif
