/*
 * Names a stream's frames of generated code from its process's perf map, so that the names outlast
 * the map. A name goes into each block that needs it. A runtime may list its code only later, as
 * Java does when it exits, and those names follow in a block of their own.
 */
#ifndef PROFD_JIT_FRAMES_H
#define PROFD_JIT_FRAMES_H

#include "format/pack.h"
#include "profd/perf_map_index.h"

/* Starts as all zeros. */
struct jit_frames {
    struct perf_map_index *map;    /* NULL until the client sends one */
    struct intern_table unnamed;   /* addresses that were written bare */
    ARRAY(uint64_t) unnamed_since; /* for each, the time of the first block that had it */
    uint32_t searched;             /* the position in the map up to which they were looked for */
};

/*
 * Takes over the map. Only a stream's first map is used, since the ids of code are made from
 * positions in it.
 */
void jit_frames_set_map(struct jit_frames *jit, struct perf_map_index *map);

/* Turns bare frames into frames of code, and adds its records. No sample may be added afterwards.
 */
void jit_frames_name(struct jit_frames *jit, struct pack *pack);

/*
 * Adds the names that the map has gained for addresses that were written bare, until the pack is
 * full. Gives the earliest time of the samples that they name, or NO_DEADLINE if there are none.
 */
uint64_t jit_frames_name_late(struct jit_frames *jit, struct pack *pack);

void jit_frames_free(struct jit_frames *jit);

#endif
