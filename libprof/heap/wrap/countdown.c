#include "libprof/heap/wrap/countdown.h"

#include <sys/auxv.h>

__thread struct countdown countdown __attribute__((tls_model("initial-exec")));

static bool is_started, thins;
static size_t interval;
static _Atomic uint64_t seeds;

void countdown_start(size_t bytes, bool may_thin)
{
    const uint64_t *from_kernel = (const uint64_t *)getauxval(AT_RANDOM);
    /* The first eight bytes are the stack's guard, and the next the pointers'. Neither is kept. */
    uint64_t both[2];
    __builtin_memcpy(both, from_kernel, sizeof both);
    seeds = address_hash(both[0] + both[1], 32);
    interval = bytes;
    thins = may_thin;
    is_started = true;
}

/* A byte of the next interval. The generator is Knuth's MMIX, of which the high bits are good. */
static size_t draw(void)
{
    countdown.random =
        countdown.random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    size_t offset = (countdown.random >> 32) * interval >> 32;
    countdown.rest = interval - offset;
    return offset;
}

/* Counts `size` bytes, and gives the bytes that the draws among them stand for. */
static uint64_t count(size_t size)
{
    if (!countdown.rest) {
        uint64_t seed = ++seeds;
        countdown.random = (uint64_t)address_hash(seed, 32) << 32 | (uint32_t)seed;
        countdown.left = draw();
    }
    /* No gap between draws is this long, so such a block is always seen, and stands for itself. */
    if (size >= 2 * interval)
        return size;
    uint64_t weight = 0;
    size_t left = countdown.left;
    for (; left < size; weight += interval) {
        left += countdown.rest;
        left += draw();
    }
    countdown.left = left - size;
    return weight;
}

void *countdown_sample(void *block, size_t size, const void *caller, bool is_range)
{
    countdown.passes++;
    if (!interval && is_started)
        countdown.left = SIZE_MAX;
    if (!interval || !block)
        return block;
    /* Calls from one place, at one depth of the stack, are likely to have the same stack. */
    uintptr_t place = (uintptr_t)caller ^ (uintptr_t)&block << 16;
    struct prof_block sampled = {
        .address = (uintptr_t)block,
        .size = size,
        .weight = count(size),
        .interval = interval,
        .wrapper = countdown_sample,
        .caller = thins ? place : 0,
        .is_range = is_range,
    };
    if (sampled.weight)
        prof_block_add(&sampled);
    return block;
}
