#include "libprof/jit/tree.h"

#include "libprof/jit/reclaim.h"

#include <stdlib.h>

/*
 * Full nodes split and empty ones go, but none are merged: a node is only as large as its entries.
 * Each level takes eight times the insertions of the one below, so LEVELS_MAX cannot be reached.
 */
#define FANOUT     16
#define LEVELS_MAX 24

/* What the next level up must do: drop some entries and put these in their place. */
struct edit {
    uint32_t dropped;
    uint32_t added;
    struct jit_entry entries[2];
    /* All that it has allocated, in case it has to be given up. */
    struct jit_node *made[2 * LEVELS_MAX];
    size_t made_count;
    bool failed;
};

static void add_node(struct edit *edit, uint32_t height, const struct jit_entry *entries,
                     uint32_t count)
{
    if (count == 0)
        return;
    struct jit_node *node = malloc(sizeof *node + count * sizeof *entries);
    if (!node) {
        edit->failed = true;
        return;
    }
    *node = (struct jit_node){.height = height, .count = count};
    memcpy(node->entries, entries, count * sizeof *entries);
    edit->made[edit->made_count++] = node;
    edit->entries[edit->added++] = (struct jit_entry){node->entries[0].key, node};
}

/* Applies the edit to a copy of the node, and turns it into the edit for the node's parent. */
static void copy_node(struct edit *edit, const struct jit_node *node, uint32_t position)
{
    struct jit_entry entries[FANOUT + 1];
    uint32_t rest = node->count - position - edit->dropped;
    uint32_t count = position + edit->added + rest;
    memcpy(entries, node->entries, position * sizeof *entries);
    memcpy(entries + position, edit->entries, edit->added * sizeof *entries);
    memcpy(entries + count - rest, node->entries + node->count - rest, rest * sizeof *entries);

    edit->dropped = 1;
    edit->added = 0;
    uint32_t first_part = count > FANOUT ? count / 2 : count;
    add_node(edit, node->height, entries, first_part);
    add_node(edit, node->height, entries + first_part, count - first_part);
}

static void copy_path(struct edit *edit, const struct jit_node *node, uintptr_t key)
{
    uint32_t rank = jit_node_rank(node, key);
    if (node->height == 0) {
        copy_node(edit, node, rank - edit->dropped);
        return;
    }
    uint32_t child = rank ? rank - 1 : 0;
    copy_path(edit, node->entries[child].value, key);
    copy_node(edit, node, child);
}

static void retire_path(struct jit_node *node, uintptr_t key)
{
    jit_retire(&node->garbage, free);
    if (node->height) {
        uint32_t rank = jit_node_rank(node, key);
        retire_path(node->entries[rank ? rank - 1 : 0].value, key);
    }
}

static struct jit_node *without_lone_parents(struct jit_node *root)
{
    for (; root->height && root->count == 1; root = root->entries[0].value)
        jit_retire(&root->garbage, free);
    return root;
}

static bool apply(struct edit *edit, struct jit_node **root, uintptr_t key)
{
    if (*root)
        copy_path(edit, *root, key);
    if (!*root || edit->added == 2) {
        uint32_t count = edit->added;
        edit->added = 0;
        add_node(edit, *root ? (*root)->height + 1 : 0, edit->entries, count);
    }
    if (edit->failed) {
        while (edit->made_count)
            free(edit->made[--edit->made_count]);
        return false;
    }
    if (*root)
        retire_path(*root, key);
    *root = edit->added ? without_lone_parents(edit->entries[0].value) : NULL;
    return true;
}

bool jit_tree_insert(struct jit_node **root, uintptr_t key, struct jit_code *code)
{
    return apply(&(struct edit){.added = 1, .entries = {{key, code}}}, root, key);
}

bool jit_tree_remove(struct jit_node **root, uintptr_t key)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): each new node is its parent's, or the root */
    return apply(&(struct edit){.dropped = 1}, root, key);
}
