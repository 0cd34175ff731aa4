#include "decoder/model/totals.h"

#include <stdlib.h>

/* What each stack adds to the groups on it, in `total` and `total_parts`. */
static struct totals *totals_by_stack(const struct profile *profile)
{
    struct totals *stacks = allocated(calloc(profile_stack_count(profile) + 1, sizeof *stacks));
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct profile_row *row = &profile->rows.items[i];
        weight_add(&stacks[row->stack].total, &row->weight);
        time_parts_add(&stacks[row->stack].total_parts,
                       time_parts_of(row->flags, row->weight.value));
    }
    return stacks;
}

static struct totals *add_up(const struct profile *profile, const uint32_t *group_of_frame,
                             size_t group_count, bool skips_events)
{
    bool is_of_locks = profile->metric == METRIC_LOCK || profile->metric == METRIC_HOLDER;
    struct totals *groups = allocated(calloc(group_count + 1, sizeof *groups));
    uint32_t *counted_up_to = allocated(calloc(group_count + 1, sizeof *counted_up_to));
    struct totals *stacks = totals_by_stack(profile);

    for (uint32_t stack = 0; stack < profile_stack_count(profile); stack++) {
        const struct totals *added = &stacks[stack];
        struct profile_stack path = profile_stack(profile, stack);
        if (skips_events && path.depth > 1 &&
            (is_of_locks || profile->locations.items[*path.locations].role == ROLE_EVENT))
            path = (struct profile_stack){path.locations + 1, path.depth - 1};
        uint32_t leaf = group_of_frame[profile->locations.items[*path.locations].first_frame];
        weight_add(&groups[leaf].self, &added->total);
        time_parts_add(&groups[leaf].self_parts, added->total_parts);

        for (size_t i = 0; i < path.depth; i++) {
            const struct profile_location *location = &profile->locations.items[path.locations[i]];
            for (uint32_t inlined = 0; inlined < location->frame_count; inlined++) {
                uint32_t group = group_of_frame[location->first_frame + inlined];
                if (counted_up_to[group] > stack)
                    continue;
                counted_up_to[group] = stack + 1;
                weight_add(&groups[group].total, &added->total);
                time_parts_add(&groups[group].total_parts, added->total_parts);
            }
        }
    }
    free(stacks);
    free(counted_up_to);
    return groups;
}

struct totals *totals_by_group(const struct profile *profile, const uint32_t *group_of_frame,
                               size_t group_count)
{
    return add_up(profile, group_of_frame, group_count, false);
}

struct totals *totals_by_source(const struct profile *profile, const uint32_t *group_of_frame,
                                size_t group_count)
{
    return add_up(profile, group_of_frame, group_count, true);
}

struct totals *totals_by_function(const struct profile *profile)
{
    uint32_t *functions = allocated(calloc(profile->frames.count + 1, sizeof *functions));
    for (size_t i = 0; i < profile->frames.count; i++)
        functions[i] = profile->frames.items[i].function;
    struct totals *totals = totals_by_group(profile, functions, profile->functions.count);
    free(functions);
    return totals;
}
