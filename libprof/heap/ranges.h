/* The sampled mappings that remain, in order of address. They need a lock. */
#ifndef LIBPROF_HEAP_RANGES_H
#define LIBPROF_HEAP_RANGES_H

#include "libprof/heap/blocks.h"

#define RANGES_MAX 65536

struct range {
    uintptr_t start;
    uintptr_t end;
    struct holding holding;
};

/* It starts as all zeros. Mappings mostly descend, so the lowest comes last and few are moved. */
struct ranges {
    _Atomic uint32_t count;
    struct range *items;
};

/* It must meet no other. False if the table is full. */
bool ranges_add(struct ranges *ranges, struct range range);

/* Takes out the whole of one that meets these addresses. It has no site if there is none. */
struct range ranges_take(struct ranges *ranges, uintptr_t start, uintptr_t end);

#endif
