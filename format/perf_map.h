/*
 * Parses a perf map, in which a runtime lists its generated code: "START SIZE NAME" a line.
 * Signal-safe, so it calls nothing of libc's.
 */
#ifndef FORMAT_PERF_MAP_H
#define FORMAT_PERF_MAP_H

#include "format/record.h"

#define PERF_MAP_SIZE_MAX (1u << 30)
#define PERF_MAP_TEXT_MAX 4096 /* a name or a path is cut to this */

/* Its bytes point into the text. */
struct perf_map_entry {
    uint64_t address;
    uint64_t size; /* not 0, and address + size does not wrap */
    struct bytes name;

    /* V8 puts a position into its names. `name` is then the function's alone, and may be empty. */
    struct bytes file;
    uint32_t line;
};

/* Takes the next entry off the text, skipping malformed lines. False at the end. */
bool perf_map_next(struct cursor *text, struct perf_map_entry *entry);

/* As a code record of id 0. Its texts point into the map, and into `name`, of PERF_MAP_TEXT_MAX. */
struct code_record perf_map_code(const struct perf_map_entry *entry, uint8_t *name);

/* The text up to its last line end. What follows may be a line that is still being written. */
struct bytes perf_map_whole_lines(struct bytes text);

#endif
