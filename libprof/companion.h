/*
 * What libprof offers only to the libraries that come with it: libprof-alloc, libprof-locks and the
 * Mono agent. It is not installed, and may change. No function here calls malloc, changes errno,
 * or makes a system call while libprof is dormant.
 */
#ifndef LIBPROF_COMPANION_H
#define LIBPROF_COMPANION_H

#include "format/metric.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)

#define HEAP_METRICS (1u << METRIC_ALLOC | 1u << METRIC_LIVE | 1u << METRIC_PEAK)
#define LOCK_METRICS (1u << METRIC_LOCK | 1u << METRIC_HOLDER)

/*
 * Says what will be recorded. `is_bypassed` if the program has a malloc that hides our wrapper.
 * False if libprof is dormant.
 */
bool prof_companion_declare(uint32_t metrics, bool is_bypassed);

static inline uint32_t address_hash(uintptr_t address, unsigned bits)
{
    return address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

/* The heap */

#define ALLOC_INTERVAL_DEFAULT (128u << 10)

/* An allocation that was sampled. */
struct prof_block {
    uintptr_t address; /* or any other key that no other block has */
    size_t size;
    uint64_t weight;     /* the bytes that it stands for */
    uint64_t interval;   /* between samples, in bytes */
    const char *subject; /* the class, in a runtime; or NULL */
    const void *wrapper; /* natively, an address in the library whose frames are left out */
    uintptr_t caller;    /* is the same for calls from one stack; or 0 if it must not be thinned */
    bool is_range;       /* parts of it can be removed, and only by prof_range_remove */
    bool is_unconfirmed; /* it is not live until prof_block_confirm */
};

/* Charges it to the caller's stack. False if it was not kept, and so need not be removed. */
bool prof_block_add(const struct prof_block *block);

void prof_block_confirm(uintptr_t address);

/* Call these before the memory is given back, since another thread may then get its address. */
void prof_block_remove(uintptr_t address);
bool prof_block_move(uintptr_t address, uintptr_t new_key); /* false if there is no such block */
bool prof_range_remove(uintptr_t start, size_t size);       /* false if it meets no range */

/* A bit for each value of some bits of an address, which is set while a block has that value. */
#define BLOCK_FILTER_BITS (1 << 16)
extern _Atomic uint32_t prof_block_filter[BLOCK_FILTER_BITS / 32];

static inline uint32_t block_filter_bit(uintptr_t address)
{
    return (address >> 4) % BLOCK_FILTER_BITS;
}

/* Relaxed will do: whatever gave the address to this thread came after the block was added. */
static inline bool block_may_be_kept(const void *address)
{
    uint32_t bit = block_filter_bit((uintptr_t)address);
    return atomic_load_explicit(&prof_block_filter[bit / 32], memory_order_relaxed) >> bit % 32 & 1;
}

/* Locks */

/* One thread's wait for a lock. The caller sets the first three fields, and zeros the rest. */
struct prof_wait {
    const void *lock;    /* NULL for a runtime's monitor: see prof_wait_place */
    const char *name;    /* a monitor's, or a lock's kind; it must never be freed */
    const void *wrapper; /* as in prof_block */
    int64_t start;       /* 0 if it is not being timed */
    struct lock_account *account;
    uint32_t releases;
};

enum wait_outcome {
    WAIT_ACQUIRED,
    WAIT_GAVE_UP,
    WAIT_REFUSED, /* the call failed at once, and so was no wait */
};

void prof_wait_begin(struct prof_wait *wait);
void prof_wait_end(struct prof_wait *wait, enum wait_outcome outcome);

/*
 * The thread is about to wait on a condition. If it is waiting for a monitor, the runtime will
 * signal that condition when the holder lets go, so the condition stands for the lock.
 */
void prof_wait_place(const void *condition);

/* What others have waited for a lock since it was last released. */
struct prof_release {
    const void *lock;
    const char *name;
    bool is_monitor;
    int64_t nanoseconds;
};

/* These go around the release, so that the stack is walked while the lock is free. */
struct prof_release prof_release_begin(const void *lock);
void prof_release_end(const struct prof_release *release, const void *wrapper);

/* For each hash, how many waits there are for locks that have it. */
#define LOCK_HASH_BITS 10
extern _Atomic uint32_t prof_wait_filter[1 << LOCK_HASH_BITS];

/* Relaxed will do: a wait that is missed has only just begun, and goes to the next release. */
static inline bool lock_may_be_awaited(const void *lock)
{
    return atomic_load_explicit(&prof_wait_filter[address_hash((uintptr_t)lock, LOCK_HASH_BITS)],
                                memory_order_relaxed);
}

#pragma GCC visibility pop

#endif
