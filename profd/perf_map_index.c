#include "profd/perf_map_index.h"

#include "common/search.h"
#include "format/block.h"
#include "profd/log.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define STEP_SIZE  (1u << 20)
#define LAST_BYTES 256
/*
 * An index forgets its older half when it reaches LINES_MAX. It does so too when all indexes
 * together reach LINES_IN_ALL_MAX, unless it has fewer than OWN_LINES.
 */
#define LINES_MAX        (1u << 20)
#define LINES_IN_ALL_MAX (1u << 22)
#define OWN_LINES        4096

static uint8_t buffer[STEP_SIZE];

struct perf_map_index *perf_map_index_open(int file, size_t *lines_in_all)
{
    struct statx status;
    if (statx(file, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &status) ||
        !S_ISREG(status.stx_mode))
        return NULL;
    struct perf_map_index *index = allocated(calloc(1, sizeof *index));
    index->file = file;
    index->lines_in_all = lines_in_all;
    return index;
}

void perf_map_index_close(struct perf_map_index *index)
{
    if (!index)
        return;
    *index->lines_in_all -= index->lines.count;
    free(index->lines.items);
    close(index->file);
    free(index);
}

/* Valid until the next call. */
static struct bytes read_at(const struct perf_map_index *index, uint32_t position, size_t size)
{
    ssize_t got = pread(index->file, buffer, size, position - index->start);
    return bytes_of(buffer, MAX(got, 0));
}

static uint64_t checksum_last_bytes(const struct perf_map_index *index)
{
    uint32_t size = MIN(index->end - index->start, LAST_BYTES);
    return block_checksum(read_at(index, index->end - size, size));
}

static void forget_oldest(struct perf_map_index *index, size_t count)
{
    struct perf_map_line *lines = index->lines.items;
    index->lines.count -= count;
    *index->lines_in_all -= count;
    if (count)
        memmove(lines, lines + count, index->lines.count * sizeof *lines);
}

static void add_line(struct perf_map_index *index, struct perf_map_line line)
{
    size_t count = index->lines.count;
    if (count >= LINES_MAX || (*index->lines_in_all >= LINES_IN_ALL_MAX && count >= OWN_LINES)) {
        log_sparingly("a perf map has too many lines; its oldest %zu are forgotten", count / 2);
        forget_oldest(index, count / 2);
    }
    ARRAY_PUSH(&index->lines, line);
    ++*index->lines_in_all;
}

bool perf_map_index_update(struct perf_map_index *index)
{
    /* Java writes the whole file again each time that it is asked to. */
    if (index->end > index->start && checksum_last_bytes(index) != index->last_bytes_checksum) {
        forget_oldest(index, index->lines.count);
        index->start = index->end;
    }
    struct bytes text = read_at(index, index->end, MIN(STEP_SIZE, PERF_MAP_SIZE_MAX - index->end));
    struct cursor lines = cursor_over(perf_map_whole_lines(text));
    size_t size = lines.left || text.size < STEP_SIZE ? lines.left : STEP_SIZE;
    if (!size)
        return true;
    for (struct perf_map_entry entry; perf_map_next(&lines, &entry);) {
        struct bytes before = perf_map_whole_lines(bytes_of(text.data, lines.at - 1 - text.data));
        add_line(index, (struct perf_map_line){entry.address, MIN(entry.size, UINT32_MAX),
                                               index->end + before.size});
    }
    index->end += size;
    index->last_bytes_checksum = checksum_last_bytes(index);
    return text.size < STEP_SIZE;
}

void perf_map_index_find(const struct perf_map_index *index, uint32_t from,
                         struct perf_map_lookup *lookups, size_t count)
{
    /* The lookups before `first` and from `end` on have all been found. */
    size_t first = 0, end = count;
    for (size_t i = index->lines.count; i-- && first < end;) {
        const struct perf_map_line *line = &index->lines.items[i];
        if (line->position < from)
            return;
        size_t at =
            first + PARTITION_POINT(k, end - first, lookups[first + k].address < line->address);
        for (; at < end && lookups[at].address - line->address < line->size; at++)
            lookups[at].line = lookups[at].line ?: line;
        while (first < end && lookups[first].line)
            first++;
        while (first < end && lookups[end - 1].line)
            end--;
    }
}

bool perf_map_index_code(const struct perf_map_index *index, const struct perf_map_line *line,
                         struct code_record *code)
{
    static uint8_t name[PERF_MAP_TEXT_MAX];
    struct cursor text = cursor_over(read_at(index, line->position, 2 * sizeof name));
    struct perf_map_entry entry;
    if (!perf_map_next(&text, &entry) || entry.address != line->address)
        return false;
    *code = perf_map_code(&entry, name);
    return true;
}
