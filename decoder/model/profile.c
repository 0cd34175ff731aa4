#include "decoder/model/profile.h"

#include <stdlib.h>

double weight_variance_within(const struct weight *part, const struct weight *whole)
{
    double share = whole->value ? (double)part->value / (double)whole->value : 0;
    double outside = whole->squares > part->squares ? whole->squares - part->squares : 0;
    return part->squares * (1 - share) * (1 - share) + outside * share * share;
}

void profile_stack_frames(const struct profile *profile, uint32_t stack, frame_list *frames)
{
    struct profile_stack path = profile_stack(profile, stack);
    size_t count = 0;
    for (size_t i = 0; i < path.depth; i++)
        count += profile->locations.items[path.locations[i]].frame_count;

    frames->count = 0;
    struct profile_frame *next = ARRAY_EXTEND(frames, count) + count;
    for (size_t i = 0; i < path.depth; i++) {
        const struct profile_location *location = &profile->locations.items[path.locations[i]];
        for (uint32_t inlined = 0; inlined < location->frame_count; inlined++)
            *--next = profile->frames.items[location->first_frame + inlined];
    }
}

const struct profile_frame *profile_stack_leaf(const struct profile *profile, uint32_t stack)
{
    uint32_t location = profile_stack(profile, stack).locations[0];
    return &profile->frames.items[profile->locations.items[location].first_frame];
}

struct weight *profile_stack_weights(const struct profile *profile)
{
    struct weight *weights = allocated(calloc(profile_stack_count(profile) + 1, sizeof *weights));
    for (size_t i = 0; i < profile->rows.count; i++)
        weight_add(&weights[profile->rows.items[i].stack], &profile->rows.items[i].weight);
    return weights;
}

const char *profile_function_title(struct profile *profile, const struct profile_function *function)
{
    if (!*function->qualifier)
        return function->name;
    return string_pool_format(&profile->strings, "%s [%s]", function->name, function->qualifier);
}

const char *profile_label(const struct profile *profile, uint32_t label_set, const char *key)
{
    struct profile_label_set set = profile->label_sets.items[label_set];
    for (uint32_t i = set.first; i < set.first + set.count; i++) {
        if (!strcmp(profile->labels.items[i].key, key))
            return profile->labels.items[i].value;
    }
    return NULL;
}

uint32_t profile_add_named_module(struct profile *profile, enum module_kind kind, const char *name)
{
    const char *empty = string_pool_text(&profile->strings, "");
    *ARRAY_EXTEND(&profile->modules, 1) = (struct profile_module){
        .kind = kind,
        .name = string_pool_text(&profile->strings, basename(name)),
        .path = name,
        .build_id = empty,
        .kept_path = empty,
        .problem = empty,
        .advice = empty,
    };
    return profile->modules.count - 1;
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    free(profile->processes.items);
    free(profile->threads.items);
    free(profile->labels.items);
    free(profile->label_sets.items);
    free(profile->modules.items);
    free(profile->functions.items);
    free(profile->frames.items);
    free(profile->locations.items);
    intern_free(&profile->stacks);
    free(profile->rows.items);
    free(profile->heap.points.items);
    free(profile->notes.items);
    string_pool_free(&profile->strings);
    free(profile);
}
