#include "decoder/model/call_tree.h"

#include <stdlib.h>

struct builder {
    const struct profile *profile;
    struct call_tree tree;
    struct intern_table edges; /* a parent and a function; edge N leads to node N + 1 */
};

static void add_node(struct call_tree *tree, uint32_t parent, uint32_t function, uint32_t depth)
{
    ARRAY_PUSH(&tree->nodes, ((struct call_node){.function = function,
                                                 .parent = parent,
                                                 .first_child = PROFILE_NONE,
                                                 .next_sibling = PROFILE_NONE,
                                                 .depth = depth}));
}

static uint32_t child_of(struct builder *builder, uint32_t parent, uint32_t function)
{
    uint32_t edge[] = {parent, function};
    uint32_t node = intern(&builder->edges, edge, sizeof edge) + 1;
    if (node == builder->tree.nodes.count)
        add_node(&builder->tree, parent, function, builder->tree.nodes.items[parent].depth + 1);
    return node;
}

static void add_stack(struct builder *builder, const frame_list *frames,
                      enum call_direction direction, uint32_t from, const struct weight *weight)
{
    uint32_t node = 0;
    for (size_t i = 0; i < frames->count; i++) {
        size_t at = direction == CALLS_TOP_DOWN ? i : frames->count - 1 - i;
        uint32_t function = frames->items[at].function;
        if (!node && from != PROFILE_NONE && function != from)
            continue;
        node = child_of(builder, node, function);
        weight_add(&builder->tree.nodes.items[node].total, weight);
    }
    if (node) {
        builder->tree.nodes.items[node].self += weight->value;
        weight_add(&builder->tree.nodes.items[0].total, weight);
    }
}

static int lightest_first(const void *left, const void *right, void *context)
{
    const struct builder *builder = context;
    const struct call_node *a = &builder->tree.nodes.items[*(const uint32_t *)left];
    const struct call_node *b = &builder->tree.nodes.items[*(const uint32_t *)right];
    if (a->parent != b->parent)
        return a->parent < b->parent ? -1 : 1;
    if (a->total.value != b->total.value)
        return a->total.value < b->total.value ? -1 : 1;
    const struct profile_function *functions = builder->profile->functions.items;
    return strcmp(functions[b->function].name, functions[a->function].name);
}

/* Each child goes to the front of its parent's list, so the heaviest ends up first. */
static void link_children(struct builder *builder)
{
    struct call_node *nodes = builder->tree.nodes.items;
    size_t count = builder->tree.nodes.count - 1;
    uint32_t *order = allocated(calloc(count + 1, sizeof *order));
    for (size_t i = 0; i < count; i++)
        order[i] = i + 1;
    qsort_r(order, count, sizeof *order, lightest_first, builder);
    for (size_t i = 0; i < count; i++) {
        struct call_node *child = &nodes[order[i]];
        child->next_sibling = nodes[child->parent].first_child;
        nodes[child->parent].first_child = order[i];
    }
    free(order);
}

struct call_tree call_tree_around(const struct profile *profile, enum call_direction direction,
                                  uint32_t function)
{
    struct builder builder = {.profile = profile};
    add_node(&builder.tree, PROFILE_NONE, PROFILE_NONE, 0);

    struct weight *weights = profile_stack_weights(profile);
    frame_list frames = {0};
    for (uint32_t stack = 0; stack < profile_stack_count(profile); stack++) {
        if (!weight_exists(&weights[stack]))
            continue;
        profile_stack_frames(profile, stack, &frames);
        add_stack(&builder, &frames, direction, function, &weights[stack]);
    }
    free(frames.items);
    free(weights);
    intern_free(&builder.edges);
    link_children(&builder);
    return builder.tree;
}

struct call_tree call_tree_build(const struct profile *profile, enum call_direction direction)
{
    return call_tree_around(profile, direction, PROFILE_NONE);
}

uint32_t call_tree_next(const struct call_tree *tree, uint32_t node)
{
    const struct call_node *nodes = tree->nodes.items;
    if (nodes[node].first_child != PROFILE_NONE)
        return nodes[node].first_child;
    while (node && nodes[node].next_sibling == PROFILE_NONE)
        node = nodes[node].parent;
    return nodes[node].next_sibling;
}

void call_tree_free(struct call_tree *tree)
{
    free(tree->nodes.items);
    *tree = (struct call_tree){0};
}
