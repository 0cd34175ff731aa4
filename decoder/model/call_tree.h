/* The stacks of a profile merged by function into a tree, for the text trees and flame graphs. */
#ifndef DECODER_MODEL_CALL_TREE_H
#define DECODER_MODEL_CALL_TREE_H

#include "decoder/model/profile.h"

enum call_direction {
    CALLS_TOP_DOWN,  /* a node's children are its callees */
    CALLS_BOTTOM_UP, /* they are its callers */
};

/* Links are indexes of nodes, or PROFILE_NONE. Children are ordered heaviest first, then by name.
 */
struct call_node {
    uint32_t function; /* PROFILE_NONE in the root */
    uint32_t parent;
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t depth; /* 0 in the root */
    bool recurs;    /* deeper calls of its function were folded into it */
    uint64_t self;  /* the value of the stacks that end here */
    struct weight total;
};

/* Node 0 is the root and stands for everything. A parent comes before its children. */
struct call_tree {
    ARRAY(struct call_node) nodes;
};

struct call_tree call_tree_build(const struct profile *profile, enum call_direction direction);

/*
 * Only the stacks that hold `function`, which is then the root's one child: all below its outermost
 * call if top down, and all above its innermost call if bottom up.
 *
 * With `folds_recursion`, if there is deep recursion, a path that meets a function again goes back
 * to its first node, and on from there. Every edge of the tree is still a call that was made.
 */
struct call_tree call_tree_around(const struct profile *profile, enum call_direction direction,
                                  uint32_t function, bool folds_recursion);

/* The node after this one, depth first, or PROFILE_NONE. Trees can be too deep for recursion. */
uint32_t call_tree_next(const struct call_tree *tree, uint32_t node);

void call_tree_free(struct call_tree *tree);

#endif
