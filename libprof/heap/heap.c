#include "libprof/heap/heap.h"

#include "libprof/events.h"
#include "libprof/heap/ranges.h"
#include "libprof/heap/repeats.h"
#include "libprof/section.h"
#include "libprof/signal/heap/levels.h"
#include "libprof/signal/modules/jit_table.h"

#define SLACK_IN_INTERVALS 8
#define SPINS_BEFORE_SLEEP 2000

struct heap {
    struct levels levels; /* first, so that process_levels leads here */
    struct ranges ranges;
    struct repeats repeats;
    struct blocks blocks;
};

static _Atomic bool creation_lock;

static struct heap *heap_if_any(void)
{
    return (struct heap *)process_levels;
}

/* A table fails to be made only for want of memory or of slots, and is tried again. */
static struct heap *heap_made(void)
{
    if (process_levels)
        return heap_if_any();
    lock(&creation_lock);
    struct thread *slot = process_levels ? NULL : thread_claim();
    struct heap *heap = slot ? heap_map(sizeof *heap) : NULL;
    if (heap) {
        heap->levels.slot = slot;
        process_levels = &heap->levels;
    } else if (slot) {
        thread_unclaim(slot);
    }
    unlock(&creation_lock);
    return heap_if_any();
}

/* The lock is mostly held for less than a microsecond, and a sleep takes fifty. */
static void heap_lock(struct heap *heap)
{
    _Atomic bool *locked = &heap->levels.slot->locked;
    for (int spins = 0; spins < SPINS_BEFORE_SLEEP && *locked; spins++)
        continue;
    lock(locked);
}

static void heap_unlock(struct heap *heap)
{
    levels_write(&heap->levels);
    unlock(&heap->levels.slot->locked);
}

static void hold(struct heap *heap, const struct holding *holding)
{
    struct amount amount = holding->is_live ? holding->amount : (struct amount){0};
    holding->site->blocks++;
    levels_change(&heap->levels, holding->site, amount, 1);
}

static void release(struct heap *heap, struct holding holding)
{
    if (!holding.site)
        return;
    struct amount amount = holding.is_live ? holding.amount : (struct amount){0};
    holding.site->blocks--;
    levels_change(&heap->levels, holding.site, amount, -1);
}

static void keep_part(struct heap *heap, struct range whole, uintptr_t start, uintptr_t end,
                      uint64_t objects)
{
    double share = (double)(end - start) / (double)(whole.end - whole.start);
    struct range part = {start, end, whole.holding};
    part.holding.amount = (struct amount){share * (double)whole.holding.amount.bytes, objects, 1};
    if (ranges_add(&heap->ranges, part))
        hold(heap, &part.holding);
    else
        run_count(COUNTER_UNTRACKED_BYTES, part.holding.amount.bytes);
}

static bool cut_ranges(struct heap *heap, uintptr_t start, uintptr_t end)
{
    bool met = false;
    for (struct range range; (range = ranges_take(&heap->ranges, start, end)).holding.site;) {
        uint64_t objects = range.holding.amount.objects;
        met = true;
        release(heap, range.holding);
        if (range.start < start)
            keep_part(heap, range, range.start, start, objects);
        if (range.end > end)
            keep_part(heap, range, end, range.end, range.start < start ? 0 : objects);
    }
    return met;
}

/* A block that is still in its place was freed in a way that we do not see. */
static bool keep(struct heap *heap, const struct prof_block *block, struct holding holding)
{
    if (block->is_range) {
        cut_ranges(heap, block->address, block->address + block->size);
        return ranges_add(&heap->ranges,
                          (struct range){block->address, block->address + block->size, holding});
    }
    release(heap, blocks_take(&heap->blocks, block->address));
    return blocks_add(&heap->blocks, block->address, holding);
}

/* `walker` has the stack. */
static bool charge(struct heap *heap, struct thread *walker, const struct prof_block *block,
                   struct amount amount)
{
    struct levels *levels = &heap->levels;
    struct site *site = site_find(&levels->sites, &walker->identity, &walker->walked);
    if (!site) {
        /* It can still be counted as allocated. */
        struct sample sample = {.metric = METRIC_ALLOC,
                                .flags = SAMPLE_COUNTED,
                                .value = amount.bytes,
                                .count = amount.objects};
        outbox_add(&levels->slot->outbox, &walker->identity, &walker->walked, &sample);
        return false;
    }
    if (!levels->identity.id)
        site_read(site, &levels->identity, &levels->stack);
    levels_allocate(levels, site, amount);
    repeats_note(&heap->repeats, block, site);
    struct holding holding = {site, amount, !block->is_unconfirmed};
    if (!keep(heap, block, holding))
        return false;
    hold(heap, &holding);
    return true;
}

/* A thread that is ending has given up its slot, and must not be given another. It uses ours. */
static bool add(const struct prof_block *block, struct amount amount, uint64_t slack)
{
    ENTER_SECTION(false);
    struct heap *heap = heap_made();
    if (!heap) {
        run_count(COUNTER_UNTRACKED_BYTES, amount.bytes);
        return false;
    }
    struct thread *self = current_thread, *walker = self ?: heap->levels.slot;
    lock(&walker->locked);
    if (!is_sampling()) {
        unlock(&walker->locked);
        return false;
    }
    pid_t tid = self ? self->tid : KERNEL(gettid);
    if (!self) {
        unwinder_reset(&walker->unwinder);
        walker->naming = (struct naming){0};
        walker->identity.id = walker->identity.tid == tid ? walker->identity.id : 0;
    }
    walker->identity.tid = tid;
    unsigned ticket = jit_read_begin();
    event_walk(walker, block->subject, block->wrapper);
    if (self)
        heap_lock(heap);
    heap->levels.slack = slack;
    bool kept = charge(heap, walker, block, amount);
    if (!kept)
        run_count(COUNTER_UNTRACKED_BYTES, amount.bytes);
    heap_unlock(heap);
    jit_read_end(ticket);
    if (self)
        unlock(&self->locked);
    return kept;
}

bool prof_block_add(const struct prof_block *block)
{
    if (!is_sampling() || run_is_paused() || !block->size)
        return false;
    struct heap *heap = heap_if_any();
    uint64_t step = block->interval * (heap ? repeats_factor(&heap->repeats, block->caller) : 1);
    uint64_t weight = LARGER(block->weight, step);
    /* Not random_bits, which writes to memory that all threads share. */
    uint64_t seed = clock_read(CLOCK_MONOTONIC) ^ block->address;
    uint64_t random = address_hash(seed ^ address_hash(seed, 32), 32);
    if ((double)random * (double)weight >= 0x1p32 * (double)block->weight)
        return false;
    /* The count of objects is rounded at random, so that it has no bias. */
    uint64_t rest = weight % block->size;
    uint64_t objects = weight / block->size + (rest && random_bits() % block->size < rest);
    return add(block, (struct amount){weight, objects, 1},
               LARGER(SLACK_IN_INTERVALS * block->interval, 2 * step));
}

static struct heap *heap_that_may_have(uintptr_t address)
{
    struct heap *heap = heap_if_any();
    return heap && blocks_may_have(&heap->blocks, address) ? heap : NULL;
}

void prof_block_remove(uintptr_t address)
{
    struct heap *heap = heap_that_may_have(address);
    if (!heap)
        return;
    ENTER_SECTION();
    heap_lock(heap);
    release(heap, blocks_take(&heap->blocks, address));
    heap_unlock(heap);
}

bool prof_block_move(uintptr_t address, uintptr_t new_key)
{
    struct heap *heap = heap_that_may_have(address);
    if (!heap)
        return false;
    ENTER_SECTION(false);
    heap_lock(heap);
    struct holding holding = blocks_take(&heap->blocks, address);
    bool moved = holding.site && blocks_add(&heap->blocks, new_key, holding);
    heap_unlock(heap);
    return moved;
}

void prof_block_confirm(uintptr_t address)
{
    struct heap *heap = heap_that_may_have(address);
    if (!heap)
        return;
    ENTER_SECTION();
    heap_lock(heap);
    struct holding *holding = blocks_find(&heap->blocks, address);
    if (holding && !holding->is_live) {
        holding->is_live = true;
        levels_change(&heap->levels, holding->site, holding->amount, 1);
    }
    heap_unlock(heap);
}

bool prof_range_remove(uintptr_t start, size_t size)
{
    struct heap *heap = heap_if_any();
    if (!heap || !heap->ranges.count)
        return false;
    ENTER_SECTION(false);
    heap_lock(heap);
    bool met = cut_ranges(heap, start, start + size);
    heap_unlock(heap);
    return met;
}

/* The parent's tables may be half changed. They are left as they are, which copies none of them. */
void heap_after_fork(void)
{
    unlock(&creation_lock);
    if (process_levels)
        memset((void *)prof_block_filter, 0, sizeof prof_block_filter);
    process_levels = NULL;
}
