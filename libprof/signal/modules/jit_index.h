/*
 * What a handler searches: added code, in two B-trees whose nodes never change. An edit copies one
 * path and stores a new root, so a reader, or a forked child, always sees a whole tree.
 */
#ifndef LIBPROF_SIGNAL_MODULES_JIT_INDEX_H
#define LIBPROF_SIGNAL_MODULES_JIT_INDEX_H

#include "common/search.h"
#include "format/cursor.h"
#include "libprof/prof.h"
#include "unwind/rule.h"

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

/* In our copy of a rule, the bits of `base` above these hold its entry of `saved_links`. */
#define JIT_BASE_BITS 8

static inline union rule jit_rule_convert(struct prof_frame_rule given)
{
    uint8_t base = given.base;
    union rule rule = {.kind = base == PROF_FRAME_OUTERMOST ? RULE_OUTERMOST : RULE_STOP};
    if (base == PROF_FRAME_SP || base == PROF_FRAME_FP)
        rule = rule_make(
            base == PROF_FRAME_SP ? RULE_SP : RULE_FP, given.frame_size, given.saved_fp,
            HAS_LINK_REGISTER ? (int32_t)given.base >> JIT_BASE_BITS : RETURN_ADDRESS_OFFSET);
    if (HAS_LINK_REGISTER && !base)
        rule.kind = RULE_NONE;
    rule.is_return_site = true;
    return rule;
}

/*
 * The rule at an offset, in the form of our copies. With none, the code keeps a frame pointer. On
 * Arm that does not give the size of the frame, so the code is walked as if nobody had described
 * it.
 */
static inline struct prof_frame_rule jit_rule_at(const struct jit_code *code, uint32_t offset)
{
    size_t count = PARTITION_POINT(i, code->rule_count, code->rules[i].offset <= offset);
    if (count)
        return code->rules[count - 1];
    return (struct prof_frame_rule){0, HAS_LINK_REGISTER ? 0 : PROF_FRAME_FP, -FRAME_POINTER_OFFSET,
                                    FRAME_POINTER_OFFSET};
}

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
