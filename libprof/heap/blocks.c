#include "libprof/heap/blocks.h"

_Atomic uint32_t prof_block_filter[BLOCK_FILTER_BITS / 32];

/* Every free reads the filter, so it has only bits, which stay in the processor's cache. */
static void count_in_filter(struct blocks *blocks, uintptr_t address, int change)
{
    uint32_t bit = block_filter_bit(address), mask = 1u << bit % 32;
    uint8_t *count = &blocks->filter_counts[bit];
    if (*count != UINT8_MAX)
        *count += change;
    if (*count)
        prof_block_filter[bit / 32] |= mask;
    else
        prof_block_filter[bit / 32] &= ~mask;
}

static struct block *block_at(const struct blocks *blocks, uint32_t number)
{
    return &blocks->chunks[number / BLOCKS_IN_CHUNK][number % BLOCKS_IN_CHUNK];
}

static uint32_t allocate(struct blocks *blocks)
{
    uint32_t number = blocks->spare;
    if (number) {
        blocks->spare = block_at(blocks, number)->next;
        return number;
    }
    number = blocks->numbered + 1;
    if (number == BLOCKS_MAX)
        return 0;
    struct block **chunk = &blocks->chunks[number / BLOCKS_IN_CHUNK];
    if (!*chunk)
        *chunk = heap_map(BLOCKS_IN_CHUNK * sizeof **chunk);
    return *chunk ? ++blocks->numbered : 0;
}

bool blocks_add(struct blocks *blocks, uintptr_t address, struct holding holding)
{
    uint32_t number = allocate(blocks), hash = address_hash(address, BLOCK_HASH_BITS);
    if (!number)
        return false;
    struct block *block = block_at(blocks, number);
    block->address = address;
    block->next = blocks->chains[hash];
    block->holding = holding;
    blocks->chains[hash] = number;
    count_in_filter(blocks, address, 1);
    return true;
}

/* The link that leads to it, which is 0 if it is not there. */
static _Atomic uint32_t *link_to(struct blocks *blocks, uintptr_t address)
{
    _Atomic uint32_t *link = &blocks->chains[address_hash(address, BLOCK_HASH_BITS)];
    while (*link && block_at(blocks, *link)->address != address)
        link = &block_at(blocks, *link)->next;
    return link;
}

struct holding *blocks_find(struct blocks *blocks, uintptr_t address)
{
    uint32_t number = *link_to(blocks, address);
    return number ? &block_at(blocks, number)->holding : NULL;
}

struct holding blocks_take(struct blocks *blocks, uintptr_t address)
{
    _Atomic uint32_t *link = link_to(blocks, address);
    uint32_t number = *link;
    if (!number)
        return (struct holding){0};
    struct block *block = block_at(blocks, number);
    blocks->version++;
    *link = block->next;
    block->next = blocks->spare;
    blocks->version++;
    blocks->spare = number;
    count_in_filter(blocks, address, -1);
    return block->holding;
}

/* A block that is taken out can lead us astray, but the version then shows it. */
bool blocks_may_have(const struct blocks *blocks, uintptr_t address)
{
    uint32_t version = blocks->version & ~1u;
    uint32_t number = blocks->chains[address_hash(address, BLOCK_HASH_BITS)];
    while (number) {
        const struct block *block = block_at(blocks, number);
        if (block->address == address)
            return true;
        number = block->next;
        if (blocks->version != version)
            return true;
    }
    return false;
}
