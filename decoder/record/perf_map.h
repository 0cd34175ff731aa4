/* Parses a perf map, in which a runtime lists its generated code: "START SIZE NAME" a line. */
#ifndef DECODER_RECORD_PERF_MAP_H
#define DECODER_RECORD_PERF_MAP_H

#include "format/cursor.h"

/* Its bytes point into the text. */
struct perf_map_entry {
    uint64_t address;
    uint64_t size; /* not 0, and address + size does not wrap */
    struct bytes name;

    /* V8 puts a position into its names. `name` is then the function's alone, and may be empty. */
    struct bytes file;
    uint32_t line;
};

/* Takes the next entry off the text, passing over lines that are none. False at the end. */
bool perf_map_next(struct cursor *text, struct perf_map_entry *entry);

#endif
