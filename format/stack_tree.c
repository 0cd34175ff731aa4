#include "format/stack_tree.h"

#include "common/array.h"

#include <stdlib.h>

#define FIRST_CAPACITY 64
#define GROWTH         4

/* Seeded by an address, so that a client cannot choose frames that collide. */
static inline uint32_t *slot_for(const struct stack_tree *tree, uint32_t parent, uint64_t frame)
{
    uint64_t mixed = (frame ^ (uintptr_t)tree->slots) * UINT64_C(0x9e3779b97f4a7c15);
    mixed = ((mixed ^ mixed >> 32) + parent) * UINT64_C(0xbf58476d1ce4e5b9);
    for (uint32_t i = mixed >> 32;; i++) {
        uint32_t *slot = &tree->slots[i & (2 * tree->capacity - 1)];
        if (!*slot || (tree->nodes[*slot].frame == frame && tree->nodes[*slot].parent == parent))
            return slot;
    }
}

static void grow(struct stack_tree *tree)
{
    tree->capacity = tree->capacity ? tree->capacity * GROWTH : FIRST_CAPACITY;
    tree->nodes = allocated(reallocarray(tree->nodes, tree->capacity, sizeof *tree->nodes));
    free(tree->slots);
    tree->slots = allocated(calloc(tree->capacity, 2 * sizeof *tree->slots));
    if (!tree->count)
        tree->nodes[tree->count++] = (struct stack_node){0};
    for (uint32_t i = 1; i < tree->count; i++)
        *slot_for(tree, tree->nodes[i].parent, tree->nodes[i].frame) = i;
}

uint32_t stack_tree_add(struct stack_tree *tree, uint32_t node, const uint64_t *frames,
                        uint32_t depth)
{
    while (tree->count + depth >= tree->capacity)
        grow(tree);
    struct stack_node *nodes = tree->nodes;
    while (depth--) {
        /* A call site mostly calls what it called last. */
        uint32_t child = nodes[node].last_child;
        if (!child || nodes[child].frame != frames[depth]) {
            uint32_t *slot = slot_for(tree, node, frames[depth]);
            if (!*slot) {
                *slot = tree->count++;
                nodes[*slot] = (struct stack_node){.frame = frames[depth], .parent = node};
            }
            nodes[node].last_child = child = *slot;
        }
        node = child;
    }
    return node;
}

void stack_tree_free(struct stack_tree *tree)
{
    free(tree->nodes);
    free(tree->slots);
    *tree = (struct stack_tree){0};
}
