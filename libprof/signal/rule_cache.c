#include "libprof/signal/rule_cache.h"

_Alignas(64) struct cached_rule rule_cache[1 << RULE_CACHE_SET_BITS][RULE_CACHE_WAYS];

static void store(struct cached_rule *entry, uint64_t seal, uint64_t rule)
{
    atomic_store_explicit(&entry->seal, seal, memory_order_relaxed);
    atomic_store_explicit(&entry->rule, rule, memory_order_relaxed);
}

/* The oldest entry of the set falls out. */
void rule_cache_put(uint64_t key, union rule rule)
{
    struct cached_rule *set = rule_cache_set(key);
    for (int way = RULE_CACHE_WAYS - 1; way > 0; way--)
        store(&set[way], atomic_load_explicit(&set[way - 1].seal, memory_order_relaxed),
              atomic_load_explicit(&set[way - 1].rule, memory_order_relaxed));
    store(&set[0], key ^ rule_cache_mix(rule.bits), rule.bits);
}
