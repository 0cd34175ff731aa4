#include "format/store.h"

#include "common/microseconds.h"
#include "format/block.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void segment_name(const struct segment *segment, char name[static STORE_NAME_SIZE])
{
    snprintf(name, STORE_NAME_SIZE, "%010" PRIu64 "-%" PRIu64 "-%" PRIu64 ".prof", segment->number,
             segment->from, segment->until);
}

bool segment_parse(const char *name, struct segment *segment)
{
    char *rest;
    segment->number = strtoull(name, &rest, 10);
    segment->from = *rest ? strtoull(rest + 1, &rest, 10) : 0;
    segment->until = *rest ? strtoull(rest + 1, &rest, 10) : 0;

    char canonical[STORE_NAME_SIZE];
    segment_name(segment, canonical);
    return !strcmp(name, canonical);
}

bool segment_overlaps(const struct segment *segment, uint64_t first, uint64_t last)
{
    return first / MICROSECONDS_PER_SECOND <= segment->until &&
           last / MICROSECONDS_PER_SECOND >= segment->from;
}

bool segment_is_merged(int file)
{
    struct block_header first;
    return pread(file, &first, sizeof first, 0) == sizeof first && block_header_intact(&first) &&
           block_merged_parts(&first);
}

int segment_compare(const void *left, const void *right)
{
    const struct segment *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

bool store_binary_path(uint32_t uid, struct bytes build_id, char path[static STORE_NAME_SIZE])
{
    if (!build_id.size || build_id.size > STORE_BUILD_ID_MAX)
        return false;
    int length = snprintf(path, STORE_NAME_SIZE, STORE_BINARIES "/%" PRIu32 "/", uid);
    for (size_t i = 0; i < build_id.size; i++)
        length += snprintf(path + length, STORE_NAME_SIZE - length, "%02x", build_id.data[i]);
    return true;
}
