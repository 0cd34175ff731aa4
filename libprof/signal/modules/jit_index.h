/*
 * What a handler searches: added code, in two B-trees whose nodes never change. An edit copies one
 * path and stores a new root, so a reader, or a forked child, always sees a whole tree.
 */
#ifndef LIBPROF_SIGNAL_MODULES_JIT_INDEX_H
#define LIBPROF_SIGNAL_MODULES_JIT_INDEX_H

#include "format/cursor.h"
#include "libprof/prof.h"

#include <stdatomic.h>

/* Opens each allocation that readers may still hold after it has left the trees. */
struct jit_garbage {
    struct jit_garbage *next;
    void (*release)(void *allocation);
};

struct jit_code {
    struct jit_garbage garbage;
    uintptr_t start;
    uint32_t length;
    uint32_t id; /* 0 if it has no name */
    uint16_t record_size;
    bool is_glue;
    uint32_t rule_count;
    struct prof_frame_rule rules[]; /* and after them its record, ready to be copied */
};

struct jit_entry {
    uintptr_t key;
    void *value; /* code in a leaf; above, the node whose least key this is */
};

struct jit_node {
    struct jit_garbage garbage;
    uint32_t height; /* 0 for a leaf */
    uint32_t count;
    struct jit_entry entries[];
};

struct jit_index {
    _Atomic(struct jit_node *) by_address;
    _Atomic(struct jit_node *) by_id;
    char gap[64]; /* keeps the counts off the roots' cache line, which is read-mostly */
    atomic_uint epoch;
    atomic_uint readers[2]; /* a reader counts itself in readers[epoch % 2] */
};

extern struct jit_index jit_index;

/* How many of the node's keys are at most `key`. */
uint32_t jit_node_rank(const struct jit_node *node, uintptr_t key);

/* The code under the greatest key that is at most `key`, or NULL. The tree may be empty. */
struct jit_code *jit_tree_floor(const struct jit_node *root, uintptr_t key);

#endif
