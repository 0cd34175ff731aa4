/* Stacks as a tree of frames, in which those with the same callers share nodes. */
#ifndef FORMAT_STACK_TREE_H
#define FORMAT_STACK_TREE_H

#include <stdbool.h>
#include <stdint.h>

struct stack_node {
    uint64_t frame;
    uint32_t parent;
    uint32_t last_child : 31; /* that a stack passed through; 0 for none */
    bool ends_stack : 1;
};

/* A zeroed tree is empty. Node 0 stands for the empty stack, and has no frame. */
struct stack_tree {
    struct stack_node *nodes;
    uint32_t count;
    uint32_t capacity;
    uint32_t *slots; /* a hash table of the nodes, twice as large as `capacity` */
};

/* Adds frames under a node. Gives the node of the leaf, which is the first of them. */
uint32_t stack_tree_add(struct stack_tree *tree, uint32_t node, const uint64_t *frames,
                        uint32_t depth);

void stack_tree_free(struct stack_tree *tree);

#endif
