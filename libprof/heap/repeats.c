#include "libprof/heap/repeats.h"

#include "libprof/signal/os/kernel.h"

#define SAMPLES_A_DOUBLING 1024
#define DOUBLINGS_MAX      5
#define LARGE_SITE         64 /* intervals that it holds */

uint32_t repeats_factor(const struct repeats *repeats, uintptr_t caller)
{
    const struct repeat *repeat = &repeats->callers[address_hash(caller, REPEAT_HASH_BITS)];
    return caller && repeat->caller == caller ? repeat->factor ?: 1 : 1;
}

void repeats_note(struct repeats *repeats, const struct prof_block *block, const struct site *site)
{
    struct repeat *repeat = &repeats->callers[address_hash(block->caller, REPEAT_HASH_BITS)];
    if (repeat->caller != block->caller || repeat->site_hash != site->hash) {
        repeat->factor = 1;
        repeat->caller = block->caller;
        repeat->site_hash = site->hash;
        repeat->count = 0;
    }
    repeat->count += repeat->count < DOUBLINGS_MAX * SAMPLES_A_DOUBLING;
    uint64_t factor = 1u << repeat->count / SAMPLES_A_DOUBLING;
    /* What a site holds is known only from the samples that are live, so a large one needs many. */
    uint64_t held = site->live.bytes / block->interval;
    if (held >= LARGE_SITE)
        factor = SMALLER(factor, LARGER(held / SAMPLES_A_DOUBLING, 1));
    if (repeat->factor != factor)
        repeat->factor = factor;
}
