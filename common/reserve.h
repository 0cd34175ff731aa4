/* Shares out a fixed supply among threads that may not wait. Signal-safe. */
#ifndef COMMON_RESERVE_H
#define COMMON_RESERVE_H

#include <stdatomic.h>
#include <stdint.h>

/*
 * Takes `amount` from a supply of `limit`, and returns where that part starts. Returns `limit` if
 * too little is left.
 */
static inline uint32_t reserve(_Atomic uint32_t *used, uint32_t amount, uint32_t limit)
{
    uint32_t start = atomic_load_explicit(used, memory_order_relaxed);
    do {
        if (amount > limit - start)
            return limit;
    } while (!atomic_compare_exchange_weak(used, &start, start + amount));
    return start;
}

#endif
