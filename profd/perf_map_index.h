/* Follows a process's perf map as it grows, and finds the line that names an address. */
#ifndef PROFD_PERF_MAP_INDEX_H
#define PROFD_PERF_MAP_INDEX_H

#include "common/array.h"
#include "format/perf_map.h"

/* The name stays in the file, since few are ever needed. */
struct perf_map_line {
    uint64_t address;
    uint32_t size;
    uint32_t position; /* among all bytes that were read, so no two lines share one */
};

struct perf_map_index {
    int file;
    size_t *lines_in_all;              /* of all indexes, which share one limit */
    ARRAY(struct perf_map_line) lines; /* in the file's order */
    uint32_t start; /* the position of the file's first byte: 0 until the file is rewritten */
    uint32_t end;   /* of what has been read */
    uint64_t last_bytes_checksum; /* shows whether the file still holds what was read */
};

struct perf_map_lookup {
    uint64_t address;
    const struct perf_map_line *line; /* valid until the next update; NULL if none was found */
};

/* Takes over `file`. If that is not a regular file, returns NULL and leaves it to the caller. */
struct perf_map_index *perf_map_index_open(int file, size_t *lines_in_all);
void perf_map_index_close(struct perf_map_index *index);

/* Reads a bounded part of what is new. True if that was all. */
bool perf_map_index_update(struct perf_map_index *index);

/*
 * Finds the last line that covers each address, since a JIT reuses its memory. Only lines from
 * position `from` on are searched. The lookups are sorted by address.
 */
void perf_map_index_find(const struct perf_map_index *index, uint32_t from,
                         struct perf_map_lookup *lookups, size_t count);

/* Reads a line again, as a record that is valid until the next call. False if it has changed. */
bool perf_map_index_code(const struct perf_map_index *index, const struct perf_map_line *line,
                         struct code_record *code);

#endif
