/*
 * Chooses which allocations are sampled. The bytes that a thread allocates are cut into equal
 * intervals, and one byte is drawn at random from each. That has no bias, and less error than
 * drawing each byte on its own.
 */
#ifndef LIBPROF_HEAP_WRAP_COUNTDOWN_H
#define LIBPROF_HEAP_WRAP_COUNTDOWN_H

#include "libprof/companion.h"

struct countdown {
    size_t left;     /* bytes before the one that is drawn */
    size_t rest;     /* of its interval, from that one on; 0 before the first draw */
    uint32_t passes; /* of the slow path */
    uint64_t random;
};

/* Initial-exec, since the other models may allocate on first use. */
extern __thread struct countdown countdown
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* `bytes` is the interval, or 0 to sample nothing. Samples are thinned only if `may_thin`. */
void countdown_start(size_t bytes, bool may_thin);

/* If so, they have been counted. If not, pass the block to countdown_sample. */
static inline bool countdown_passes(size_t size)
{
    size_t left;
    if (__builtin_expect(__builtin_sub_overflow(countdown.left, size, &left), 0))
        return false;
    countdown.left = left;
    return true;
}

/* `block` is NULL if the allocation failed, and is passed on. `caller` is the return address. */
void *countdown_sample(void *block, size_t size, const void *caller, bool is_range);

/* Changes whenever bytes are counted. */
static inline uint64_t countdown_mark(void)
{
    return countdown.left ^ (uint64_t)countdown.passes << 32;
}

/* Counts what `call` allocates, unless it has done so through another of our wrappers. */
#define COUNTED(call, size)                                                                        \
    ({                                                                                             \
        uint64_t mark = countdown_mark();                                                          \
        void *block = (call);                                                                      \
        if (block && mark == countdown_mark() && !countdown_passes(size))                          \
            countdown_sample(block, size, __builtin_return_address(0), false);                     \
        block;                                                                                     \
    })

/* Before a block is freed. */
static inline void forget(void *block)
{
    if (__builtin_expect(block_may_be_kept(block), 0))
        prof_block_remove((uintptr_t)block);
}

#endif
