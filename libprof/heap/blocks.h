/* The sampled blocks that have not been freed, by address. All but blocks_may_have need a lock. */
#ifndef LIBPROF_HEAP_BLOCKS_H
#define LIBPROF_HEAP_BLOCKS_H

#include "libprof/companion.h"
#include "libprof/signal/heap/sites.h"

#define BLOCKS_MAX      (1u << 20)
#define BLOCKS_IN_CHUNK 4096
#define BLOCK_HASH_BITS 15

/* What a block or a range adds to its site. */
struct holding {
    struct site *site;
    struct amount amount;
    bool is_live;
};

struct block {
    _Atomic uintptr_t address;
    _Atomic uint32_t next; /* blocks are numbered from 1 */
    struct holding holding;
};

/* It starts as all zeros. */
struct blocks {
    _Atomic uint32_t version; /* odd while a block is being taken out of its chain */
    uint32_t numbered;
    uint32_t spare;
    struct block *chunks[BLOCKS_MAX / BLOCKS_IN_CHUNK];
    _Atomic uint32_t chains[1 << BLOCK_HASH_BITS];
    uint8_t filter_counts[BLOCK_FILTER_BITS]; /* one that reaches its limit stays there */
};

/* False if the table is full. */
bool blocks_add(struct blocks *blocks, uintptr_t address, struct holding holding);

/* Or NULL. */
struct holding *blocks_find(struct blocks *blocks, uintptr_t address);

/* What it gives has no site if there was no such block. */
struct holding blocks_take(struct blocks *blocks, uintptr_t address);

/* False only if the block is not there. It neither waits nor makes a system call. */
bool blocks_may_have(const struct blocks *blocks, uintptr_t address);

#endif
