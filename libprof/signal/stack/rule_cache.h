/*
 * The few words of CFI that most frames need, and the process's cache of them. Signal-safe.
 *
 * The key is a module's id and an offset in it, so a rule can never be applied to other code that
 * is later loaded at the same address, and nothing is ever invalidated.
 */
#ifndef LIBPROF_SIGNAL_RULE_CACHE_H
#define LIBPROF_SIGNAL_RULE_CACHE_H

#include "format/cursor.h"

#include <stdatomic.h>

enum rule_kind {
    RULE_NONE,      /* no information: try the frame pointer */
    RULE_SP,        /* the caller's stack pointer is this frame's plus `frame_size` */
    RULE_FP,        /* it is the frame pointer plus `frame_size` */
    RULE_CFI,       /* anything less usual: run the CFI each time */
    RULE_SIGNAL,    /* likewise, and the caller was interrupted rather than making a call */
    RULE_OUTERMOST, /* there is no caller */
    RULE_STOP,      /* the caller cannot be found */
    RULE_NOT_CODE,
};

#define RULE_SAVED_FP_LIMIT (1 << 23)

union rule {
    struct {
        int32_t frame_size;
        uint32_t kind : 7;
        uint32_t is_return_site : 1; /* a callee can return to the next byte */
        int32_t saved_fp : 24; /* from the caller's stack pointer; 0 if still in its register */
    };
    uint64_t bits;
};

#define RULE_CACHE_SET_BITS 11
#define RULE_CACHE_WAYS     4

/* Writers take no lock. An entry torn between two of them has a seal that matches no key. */
struct cached_rule {
    _Atomic uint64_t seal;
    _Atomic uint64_t rule;
};

extern struct cached_rule rule_cache[1 << RULE_CACHE_SET_BITS][RULE_CACHE_WAYS];

static inline uint64_t rule_cache_mix(uint64_t value)
{
    return value * UINT64_C(0x9e3779b97f4a7c15);
}

static inline struct cached_rule *rule_cache_set(uint64_t key)
{
    return rule_cache[rule_cache_mix(key) >> (64 - RULE_CACHE_SET_BITS)];
}

static inline uint64_t rule_cache_read(struct cached_rule *entry, union rule *rule)
{
    rule->bits = atomic_load_explicit(&entry->rule, memory_order_relaxed);
    return atomic_load_explicit(&entry->seal, memory_order_relaxed) ^ rule_cache_mix(rule->bits);
}

/* The key is a module's frame or a bare address, and not 0. */
static inline bool rule_cache_get(uint64_t key, union rule *rule)
{
    struct cached_rule *set = rule_cache_set(key);
    for (int way = 0; way < RULE_CACHE_WAYS; way++)
        if (__builtin_expect(rule_cache_read(&set[way], rule) == key, true))
            return true;
    return false;
}

void rule_cache_put(uint64_t key, union rule rule);

/*
 * Samples land on any instruction, so for them a rule is cached with the range that it holds for:
 * from `before` bytes before the frame to `after` bytes after it. These ignore `is_return_site`.
 */
bool rule_cache_get_near(uint64_t frame, union rule *rule);
void rule_cache_put_near(uint64_t frame, uintptr_t before, uintptr_t after, union rule rule);

#endif
