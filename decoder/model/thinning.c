#include "decoder/model/thinning.h"

#include "common/search.h"

#include <math.h>
#include <stdlib.h>

#define SCALE_STEPS (1 << 22)
#define SCALE_UNIT  (1.0 / 4096)

struct group {
    uint32_t first; /* in the list of all groups' members */
    uint32_t count;
    double claim; /* on the rows that are kept */
};

/* The rows of a group that are not heavy enough to be sure of staying. */
struct light_rows {
    uint64_t samples;
    uint64_t value;
    double threshold; /* the value that each of the chosen will have */
};

static uint32_t quota_of(const struct group *group, size_t scale)
{
    double quota = group->claim * (double)scale * SCALE_UNIT;
    return quota >= group->count ? group->count : quota < 1 ? 1 : (uint32_t)quota;
}

static size_t total_quota(const struct group *groups, uint32_t count, size_t scale)
{
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += quota_of(&groups[i], scale);
    return total;
}

/* Finds the threshold at which the heavy rows and the chosen light ones come to `quota`. */
static struct light_rows find_light_rows(const struct weight *weights, const uint32_t *members,
                                         uint32_t count, uint32_t quota)
{
    double threshold = INFINITY;
    for (;;) {
        struct light_rows light = {.threshold = threshold};
        uint32_t heavy = 0;
        for (uint32_t i = 0; i < count; i++) {
            const struct weight *weight = &weights[members[i]];
            bool is_heavy = (double)weight->value > threshold;
            heavy += is_heavy;
            light.samples += is_heavy ? 0 : weight->samples;
            light.value += is_heavy ? 0 : weight->value;
        }
        double lower = heavy < quota ? (double)light.value / (quota - heavy) : threshold;
        if (lower >= threshold)
            return light;
        threshold = lower;
    }
}

/*
 * Systematic sampling: lay the light rows end to end, and choose the row under each of some evenly
 * spaced points. `phase`, from 0 to 1, places the first point. It reorders `members`.
 */
static void thin_group(struct weight *weights, uint32_t *members, uint32_t count, uint32_t quota,
                       double phase)
{
    struct light_rows light = find_light_rows(weights, members, count, quota);
    if (!light.value)
        return;
    uint32_t chosen = 0;
    double to_next_point = phase * light.threshold;
    for (uint32_t i = 0; i < count; i++) {
        struct weight *weight = &weights[members[i]];
        double value = (double)weight->value;
        if (value > light.threshold)
            continue;
        to_next_point -= value;
        if (to_next_point >= 0) {
            *weight = (struct weight){0};
            continue;
        }
        to_next_point += light.threshold;
        weight->squares = light.threshold * (weight->squares / value + light.threshold - value);
        weight->count = llround((double)weight->count * light.threshold / value);
        members[chosen++] = members[i];
    }
    for (uint32_t i = 0; i < chosen; i++) {
        weights[members[i]].samples = light.samples / chosen + (i < light.samples % chosen);
        weights[members[i]].value = light.value / chosen + (i < light.value % chosen);
    }
}

/* Fills in the groups, and returns the indexes of the weights, sorted by group. free() them. */
static uint32_t *list_members(struct group *groups, uint32_t group_count,
                              const struct weight *weights, const uint32_t *group_of, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        groups[group_of[i]].count++;
        groups[group_of[i]].claim += (double)(weights[i].samples ?: 1);
    }
    /* The square root lets a busy group keep more rows than a quiet one, and yet not nearly all. */
    for (uint32_t i = 0, end = 0; i < group_count; i++) {
        end += groups[i].count;
        groups[i].first = end;
        groups[i].claim = sqrt(groups[i].claim);
    }
    uint32_t *members = allocated(calloc(count + 1, sizeof *members));
    for (size_t i = count; i--;)
        members[--groups[group_of[i]].first] = i;
    return members;
}

void thin_weights(struct weight *weights, const uint32_t *group_of, size_t count,
                  uint32_t group_count, size_t target)
{
    struct group *groups = allocated(calloc(group_count + 1, sizeof *groups));
    uint32_t *members = list_members(groups, group_count, weights, group_of, count);
    size_t scale =
        PARTITION_POINT(step, SCALE_STEPS, total_quota(groups, group_count, step + 1) <= target);

    uint64_t seed = count;
    for (size_t i = 0; i < count; i++)
        seed = seed * 31 + weights[i].value;
    unsigned short random_state[3] = {seed, seed >> 16, seed >> 32};
    for (const struct group *group = groups; group < groups + group_count; group++) {
        uint32_t quota = quota_of(group, scale);
        if (quota < group->count)
            thin_group(weights, members + group->first, group->count, quota, erand48(random_state));
    }
    free(members);
    free(groups);
}
