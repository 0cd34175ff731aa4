#include "decoder/views/verdict.h"

#include "format/block.h"

#include <math.h>

/*
 * Most functions have too few samples to tell a ratio, so they are pooled into parts by a hash of
 * their names. A function with a share of its own is a part by itself.
 */
#define POOLS           16
#define OWN_PART_SHARE  0.04
#define PARTS_MAX       (POOLS + 2 * 25)
#define PARTS_MIN       4    /* fewer cannot show that everything slowed */
#define PART_WEIGHT_MAX 0.1  /* as a share, so that one hot function is not taken for everything */
#define DISSENT_MAX     0.2  /* of the weight: the parts that may clearly have slowed less */
#define RATIO_TOLERANCE 0.05 /* a busy machine does not slow all code alike */
#define LARGE_SHARE     0.25
#define SLOWDOWN_MAX    2.0

struct part {
    double old;
    double new;
    double noise_squared;
    double weight;
};

struct parts {
    struct part items[PARTS_MAX];
    size_t count;
};

static struct parts divide_into_parts(const struct comparison *comparison)
{
    const double *whole = comparison->whole.values;
    struct parts all = {.count = POOLS}, parts = {0};
    for (size_t i = 0; i < comparison->functions.count; i++) {
        const struct compared_function *function = &comparison->functions.items[i];
        const double *values = function->self.values;
        size_t number = block_checksum(bytes_of_text(function->name, SIZE_MAX)) % POOLS;
        if (all.count < PARTS_MAX &&
            fmax(values[OLD] / whole[OLD], values[NEW] / whole[NEW]) > OWN_PART_SHARE)
            number = all.count++;
        if (!values[OLD] && !values[NEW])
            continue;
        all.items[number].old += values[OLD];
        all.items[number].new += values[NEW];
        all.items[number].noise_squared += function->self.noise * function->self.noise;
    }
    for (size_t i = 0; i < all.count; i++) {
        all.items[i].weight = fmin(all.items[i].old / whole[OLD], PART_WEIGHT_MAX);
        if (all.items[i].old && all.items[i].new)
            parts.items[parts.count++] = all.items[i];
    }
    return parts;
}

/* -1, 0 or 1: whether a part slowed clearly less than by this factor, about so, or clearly more. */
static int side_of(const struct part *part, double factor)
{
    double excess = part->new - factor * part->old;
    double allowed = fmax(sqrt(part->noise_squared), RATIO_TOLERANCE * factor * part->old);
    return (excess > allowed) - (excess < -allowed);
}

/* The sum of the parts on one side of a factor. */
static struct part sum_of(const struct parts *parts, double factor, int side)
{
    struct part sum = {0};
    for (size_t i = 0; i < parts->count; i++) {
        const struct part *part = &parts->items[i];
        if (side_of(part, factor) != side)
            continue;
        sum.weight += part->weight;
        sum.old += part->old;
        sum.new += part->new;
    }
    return sum;
}

static double median_ratio(const struct parts *parts, double total_weight)
{
    double median = INFINITY;
    for (size_t i = 0; i < parts->count; i++) {
        double ratio = parts->items[i].new / parts->items[i].old, below = 0;
        for (size_t other = 0; other < parts->count; other++) {
            const struct part *part = &parts->items[other];
            below += part->new / part->old <= ratio ? part->weight : 0;
        }
        if (below >= total_weight / 2)
            median = fmin(median, ratio);
    }
    return median;
}

/* A program's few large functions may be what changed, so the rest must have slowed too. */
static double ratio_of_small_parts(const struct parts *parts, const struct comparison *comparison,
                                   double median)
{
    double whole = comparison->whole.values[OLD], old = 0, new = 0;
    for (size_t i = 0; i < parts->count; i++) {
        const struct part *part = &parts->items[i];
        if (part->old < LARGE_SHARE * whole && side_of(part, median) <= 0) {
            old += part->old;
            new += part->new;
        }
    }
    return old > OWN_PART_SHARE * whole ? new / old : 1;
}

double verdict_common_slowdown(const struct comparison *comparison)
{
    if (!comparison->whole.values[OLD] || !comparison->whole.values[NEW])
        return 1;
    struct parts parts = divide_into_parts(comparison);
    if (parts.count < PARTS_MIN)
        return 1;
    double weight = 0;
    for (size_t i = 0; i < parts.count; i++)
        weight += parts.items[i].weight;
    double median = median_ratio(&parts, weight);
    struct part typical = sum_of(&parts, median, 0), less = sum_of(&parts, median, -1);
    if (less.weight > DISSENT_MAX * weight ||
        less.old > DISSENT_MAX * comparison->whole.values[OLD])
        typical = less;
    double factor =
        fmin(typical.new / typical.old, ratio_of_small_parts(&parts, comparison, median));
    return factor > 1 && factor < SLOWDOWN_MAX ? factor : 1;
}

double verdict_growth(const struct comparison *comparison, const struct difference *difference)
{
    double growth = difference->values[NEW] / comparison->slowdown - difference->values[OLD];
    return growth > difference->noise ? growth : 0;
}

/*
 * Total time catches a slowdown that is spread over many small callees. It counts only if the whole
 * grew too, or else a renamed wrapper would fail. Of the callers that share the growth, the one
 * with the least time is nearest to its cause.
 */
size_t verdict_mark_failures(struct comparison *comparison, double limit)
{
    double allowed = limit * comparison->whole.values[OLD];
    struct compared_function *nearest = NULL;
    size_t failures = 0;
    for (size_t i = 0; i < comparison->functions.count; i++) {
        struct compared_function *function = &comparison->functions.items[i];
        function->fails = verdict_growth(comparison, &function->self) > allowed;
        failures += function->fails;
        if (verdict_growth(comparison, &function->total) > allowed &&
            (!nearest || function->total.values[NEW] < nearest->total.values[NEW]))
            nearest = function;
    }
    if (failures || !nearest || verdict_growth(comparison, &comparison->whole) <= allowed)
        return failures;
    nearest->fails = true;
    return 1;
}
