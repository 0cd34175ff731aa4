#include "decoder/symbols/ranges.h"

#include "common/search.h"

#include <stdlib.h>

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint32_t value)
{
    if (start < end)
        ARRAY_PUSH(&ranges->list, ((struct range){.start = start, .end = end, .value = value}));
}

static int compare_outer_first(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end > b->end ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

const struct range *range_outer(const struct range *range)
{
    return range->outer_distance ? range - range->outer_distance : NULL;
}

static const struct range *first_reaching(const struct range *range, uint64_t address)
{
    while (range && range->end <= address)
        range = range_outer(range);
    return range;
}

void ranges_sort(struct ranges *ranges)
{
    if (!ranges->list.count)
        return;
    qsort(ranges->list.items, ranges->list.count, sizeof(struct range), compare_outer_first);
    for (size_t i = 1; i < ranges->list.count; i++) {
        struct range *range = &ranges->list.items[i];
        const struct range *outer = first_reaching(range - 1, range->start);
        range->outer_distance = outer ? range - outer : 0;
    }
}

static size_t count_starting_by(const struct ranges *ranges, uint64_t address)
{
    return PARTITION_POINT(i, ranges->list.count, ranges->list.items[i].start <= address);
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
    size_t count = count_starting_by(ranges, address);
    return count ? first_reaching(&ranges->list.items[count - 1], address) : NULL;
}

uint64_t ranges_next_start(const struct ranges *ranges, uint64_t address)
{
    size_t count = count_starting_by(ranges, address);
    return count < ranges->list.count ? ranges->list.items[count].start : UINT64_MAX;
}

void ranges_free(struct ranges *ranges)
{
    free(ranges->list.items);
    *ranges = (struct ranges){0};
}
