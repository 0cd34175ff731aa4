/* A sorted index of address ranges, which may nest. A zeroed index is empty. */
#ifndef DECODER_SYMBOLS_RANGES_H
#define DECODER_SYMBOLS_RANGES_H

#include "common/array.h"

#include <stdint.h>

struct range {
    uint64_t start;
    uint64_t end;
    uint32_t value;
    uint32_t outer_distance; /* how many places back the range around its start is; or 0 */
};

struct ranges {
    ARRAY(struct range) list;
};

/* An empty range is ignored. */
void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint32_t value);

/* Needed after the last addition. Of equal ranges, the one with the greatest value is innermost. */
void ranges_sort(struct ranges *ranges);

/* The innermost range that holds the address, or NULL. */
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);

/* The start of the first range that begins above the address, or UINT64_MAX. */
uint64_t ranges_next_start(const struct ranges *ranges, uint64_t address);

/* The next range outward from this one, or NULL. */
const struct range *range_outer(const struct range *range);

void ranges_free(struct ranges *ranges);

#endif
