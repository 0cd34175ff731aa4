#include "libprof/signal/modules/jit_index.h"

struct jit_index jit_index;

uint32_t jit_node_rank(const struct jit_node *node, uintptr_t key)
{
    /* A scan with no branch on the keys: its cache misses overlap, and a bisection's cannot. */
    uint32_t rank = 0;
    for (uint32_t i = 0; i < node->count; i++)
        rank += node->entries[i].key <= key;
    return rank;
}

struct jit_code *jit_tree_floor(const struct jit_node *root, uintptr_t key)
{
    if (!root || key < root->entries[0].key)
        return NULL;
    const struct jit_node *node = root;
    while (node->height)
        node = node->entries[jit_node_rank(node, key) - 1].value;
    return node->entries[jit_node_rank(node, key) - 1].value;
}
