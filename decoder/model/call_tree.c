#include "decoder/model/call_tree.h"

#include <stdlib.h>

/* Recursion is deep if folding takes this many frames from this share of the tree. */
#define DEEP_FRAMES 4
#define DEEP_SHARE  0.01

struct step {
    uint32_t function;
    bool recurs;
};

struct builder {
    const struct profile *profile;
    struct call_tree tree;
    struct intern_table edges; /* a parent and a function; edge N leads to node N + 1 */
    ARRAY(struct step) path;
    uint32_t *positions; /* by function: where it was last put in `path`; NULL if none is folded */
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

/* Fills builder->path with a stack's functions, in the tree's order. Gives how many were folded. */
static size_t find_path(struct builder *builder, const frame_list *frames,
                        enum call_direction direction, uint32_t from)
{
    size_t folded = 0;
    builder->path.count = 0;
    for (size_t i = 0; i < frames->count; i++) {
        size_t at = direction == CALLS_TOP_DOWN ? i : frames->count - 1 - i;
        uint32_t function = frames->items[at].function;
        if (!builder->path.count && from != PROFILE_NONE && function != from)
            continue;
        /* A position can be left from an earlier path, so it is checked. */
        uint32_t *position = builder->positions ? &builder->positions[function] : NULL;
        if (position && *position < builder->path.count &&
            builder->path.items[*position].function == function) {
            folded += builder->path.count - *position;
            builder->path.count = *position + 1;
            builder->path.items[*position].recurs = true;
            continue;
        }
        if (position)
            *position = builder->path.count;
        ARRAY_PUSH(&builder->path, ((struct step){function, false}));
    }
    return folded;
}

static void add_path(struct builder *builder, const struct weight *weight)
{
    uint32_t node = 0;
    for (size_t i = 0; i < builder->path.count; i++) {
        node = child_of(builder, node, builder->path.items[i].function);
        builder->tree.nodes.items[node].recurs |= builder->path.items[i].recurs;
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
                                  uint32_t function, bool folds_recursion)
{
    struct builder builder = {.profile = profile};
    if (folds_recursion)
        builder.positions = allocated(calloc(profile->functions.count + 1, sizeof(uint32_t)));
    add_node(&builder.tree, PROFILE_NONE, PROFILE_NONE, 0);

    struct weight *weights = profile_stack_weights(profile);
    frame_list frames = {0};
    double deep = 0;
    for (uint32_t stack = 0; stack < profile_stack_count(profile); stack++) {
        if (!weight_exists(&weights[stack]))
            continue;
        profile_stack_frames(profile, stack, &frames);
        if (find_path(&builder, &frames, direction, function) >= DEEP_FRAMES)
            deep += (double)weights[stack].value;
        add_path(&builder, &weights[stack]);
    }
    free(frames.items);
    free(weights);
    free(builder.path.items);
    free(builder.positions);
    intern_free(&builder.edges);
    if (folds_recursion && deep <= DEEP_SHARE * (double)builder.tree.nodes.items[0].total.value) {
        call_tree_free(&builder.tree);
        return call_tree_around(profile, direction, function, false);
    }
    link_children(&builder);
    return builder.tree;
}

struct call_tree call_tree_build(const struct profile *profile, enum call_direction direction)
{
    return call_tree_around(profile, direction, PROFILE_NONE, false);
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
