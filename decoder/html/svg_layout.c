#include "decoder/html/svg_layout.h"

#include "decoder/model/call_tree.h"

#include <stdlib.h>

/* A browser grows slow with many more frames, and zooming has no use for much narrower ones. */
#define FRAMES_MAX      20000
#define NARROWEST_SHARE 0.0001

static size_t count_wider(const struct call_tree *tree, double least)
{
    size_t count = 0;
    for (size_t i = 0; i < tree->nodes.count; i++)
        count += tree->nodes.items[i].total.value > least;
    return count;
}

static double narrowest_value(const struct call_tree *tree)
{
    double whole = tree->nodes.items[0].total.value;
    double least = whole * NARROWEST_SHARE;
    while (count_wider(tree, least) > FRAMES_MAX && 2 * least < whole)
        least *= 2;
    return least;
}

static struct svg_layout place_frames(const struct call_tree *tree)
{
    struct svg_layout layout = {0};
    double least = narrowest_value(tree);
    ARRAY(uint64_t) next_start = {0}; /* by depth */
    ARRAY_EXTEND(&next_start, 1);
    for (uint32_t index = 0; index != PROFILE_NONE; index = call_tree_next(tree, index)) {
        const struct call_node *node = &tree->nodes.items[index];
        if (node->total.value <= least) {
            layout.pruned |= node->total.value > 0;
            continue;
        }
        if (node->depth == layout.row_count) {
            layout.row_count++;
            ARRAY_EXTEND(&next_start, 1);
        }
        uint64_t start = next_start.items[node->depth];
        next_start.items[node->depth] += node->total.value;
        next_start.items[node->depth + 1] = start;
        ARRAY_PUSH(&layout.frames, ((struct svg_frame){.function = node->function,
                                                       .depth = node->depth,
                                                       .start = start,
                                                       .weight = node->total}));
    }
    free(next_start.items);
    return layout;
}

static void find_ends(struct svg_frame *frames, uint32_t count)
{
    for (uint32_t i = count; i-- > 0;) {
        frames[i].end = i + 1;
        while (frames[i].end < count && frames[frames[i].end].depth > frames[i].depth)
            frames[i].end = frames[frames[i].end].end;
    }
}

/* The child of a frame for a function of `other`, or else 0. Two profiles are matched by name. */
static uint32_t find_child(const struct svg_layout *layout, const struct profile *profile,
                           uint32_t parent, const struct profile *other, uint32_t function)
{
    const struct svg_frame *frames = layout->frames.items;
    const char *name = other->functions.items[function].name;
    for (uint32_t child = parent + 1; child < frames[parent].end; child = frames[child].end) {
        uint32_t own = frames[child].function;
        if (other == profile ? own == function : !strcmp(profile->functions.items[own].name, name))
            return child;
    }
    return 0;
}

/* Follows each stack of `other` down the frames, and adds its weight to their `compared`. */
static void compare(struct svg_layout *layout, const struct profile *profile,
                    const struct profile *other, uint32_t required_flags)
{
    struct weight *weights = allocated(calloc(profile_stack_count(other) + 1, sizeof *weights));
    for (size_t i = 0; i < other->rows.count; i++)
        if ((other->rows.items[i].flags & required_flags) == required_flags)
            weight_add(&weights[other->rows.items[i].stack], &other->rows.items[i].weight);

    frame_list calls = {0};
    for (uint32_t stack = 0; stack < profile_stack_count(other); stack++) {
        if (!weight_exists(&weights[stack]))
            continue;
        profile_stack_frames(other, stack, &calls);
        weight_add(&layout->frames.items[0].compared, &weights[stack]);
        for (uint32_t frame = 0, depth = 0; depth < calls.count; depth++) {
            frame = find_child(layout, profile, frame, other, calls.items[depth].function);
            if (!frame)
                break;
            weight_add(&layout->frames.items[frame].compared, &weights[stack]);
        }
    }
    free(calls.items);
    free(weights);
}

struct svg_layout svg_lay_out(const struct profile *profile, const struct profile *base)
{
    struct call_tree tree = call_tree_build(profile, CALLS_TOP_DOWN);
    struct svg_layout layout = place_frames(&tree);
    call_tree_free(&tree);
    find_ends(layout.frames.items, layout.frames.count);
    if (layout.frames.count && base)
        compare(&layout, profile, base, 0);
    else if (layout.frames.count)
        compare(&layout, profile, profile, SAMPLE_OFF_CPU);
    return layout;
}
