/*
 * Edits a tree of the JIT index by copying. Each call leaves a new root in `root` and retires the
 * nodes that it replaced; or else, out of memory, changes nothing and returns false.
 */
#ifndef LIBPROF_JIT_TREE_H
#define LIBPROF_JIT_TREE_H

#include "libprof/signal/modules/jit_index.h"

/* The key must be absent. */
bool jit_tree_insert(struct jit_node **root, uintptr_t key, struct jit_code *code);

/* The key must be present. */
bool jit_tree_remove(struct jit_node **root, uintptr_t key);

#endif
