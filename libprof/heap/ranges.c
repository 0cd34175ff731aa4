#include "libprof/heap/ranges.h"

#include "common/search.h"

bool ranges_add(struct ranges *ranges, struct range range)
{
    if (!ranges->items)
        ranges->items = heap_map(RANGES_MAX * sizeof range);
    size_t count = ranges->count;
    if (!ranges->items || count == RANGES_MAX)
        return false;
    size_t at = PARTITION_POINT(i, count, ranges->items[i].start > range.start);
    memmove(ranges->items + at + 1, ranges->items + at, (count - at) * sizeof range);
    ranges->items[at] = range;
    ranges->count++;
    return true;
}

struct range ranges_take(struct ranges *ranges, uintptr_t start, uintptr_t end)
{
    size_t count = ranges->count;
    size_t at = PARTITION_POINT(i, count, ranges->items[i].start >= end);
    if (at == count || ranges->items[at].end <= start)
        return (struct range){0};
    struct range range = ranges->items[at];
    memmove(ranges->items + at, ranges->items + at + 1, (count - at - 1) * sizeof range);
    ranges->count--;
    return range;
}
