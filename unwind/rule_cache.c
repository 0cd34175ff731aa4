#include "unwind/rule_cache.h"

/*
 * The ranges within one block of code share a set. A range's key is its first frame, with its size
 * in place of the top bits. Read as a signed number, those bits are positive only in a range's key.
 */
#define BLOCK_SIZE       ((uint64_t)512)
#define RANGE_SIZE_MIN   24 /* shorter ones, as in prologues, would crowd the set */
#define RANGE_SIZE_SHIFT 48
#define RANGE_START_MASK (((uint64_t)1 << RANGE_SIZE_SHIFT) - 1)

_Static_assert(RULE_CACHE_ID_MAX <= RANGE_START_MASK >> 32, "a module's id lies below the size");

static void store(struct cached_rule *entry, uint64_t seal, uint64_t rule)
{
    atomic_store_explicit(&entry->seal, seal, memory_order_relaxed);
    atomic_store_explicit(&entry->rule, rule, memory_order_relaxed);
}

/* The oldest entry of the set falls out. */
static void push(struct cached_rule *set, uint64_t key, union rule rule)
{
    for (int way = RULE_CACHE_WAYS - 1; way > 0; way--)
        store(&set[way], atomic_load_explicit(&set[way - 1].seal, memory_order_relaxed),
              atomic_load_explicit(&set[way - 1].rule, memory_order_relaxed));
    store(&set[0], key ^ rule_cache_mix(rule.bits), rule.bits);
}

void rule_cache_put(struct rule_cache *cache, uint64_t key, union rule rule)
{
    push(rule_cache_set(cache, key), key, rule);
}

static int64_t range_size(uint64_t key)
{
    return (int64_t)key >> RANGE_SIZE_SHIFT;
}

bool rule_cache_get_near(struct rule_cache *cache, uint64_t frame, union rule *rule)
{
    struct cached_rule *set = rule_cache_set(cache, frame / BLOCK_SIZE);
    __builtin_prefetch(rule_cache_set(cache, frame));
    for (int way = 0; way < RULE_CACHE_WAYS; way++) {
        uint64_t key = rule_cache_read(&set[way], rule);
        if ((int64_t)((frame - key) & RANGE_START_MASK) < range_size(key))
            return true;
    }
    return rule_cache_get(cache, frame, rule);
}

void rule_cache_put_near(struct rule_cache *cache, uint64_t frame, uintptr_t before,
                         uintptr_t after, union rule rule)
{
    uint64_t block = frame & -BLOCK_SIZE;
    uint64_t start = before < frame - block ? frame - before : block;
    uint64_t end = after < block + BLOCK_SIZE - frame ? frame + after : block + BLOCK_SIZE;
    struct cached_rule *set = rule_cache_set(cache, frame / BLOCK_SIZE);
    union rule oldest;
    /* Where a block has more busy ranges than a set has ways, they must not oust each other. */
    if (end - start < RANGE_SIZE_MIN ||
        range_size(rule_cache_read(&set[RULE_CACHE_WAYS - 1], &oldest)) > 0)
        rule_cache_put(cache, frame, rule);
    else
        push(set, (start & RANGE_START_MASK) | (end - start) << RANGE_SIZE_SHIFT, rule);
}
