#include "decoder/views/comparison.h"

#include "decoder/model/change.h"
#include "decoder/model/totals.h"

#include <math.h>
#include <stdlib.h>

/* One function's values in the runs of one side, added up. */
struct observations {
    double sum;
    double squares;
    double sampling_variance;
};

struct observed_function {
    struct observations self[2];
    struct observations total[2];
};

struct comparer {
    struct comparison comparison;
    struct intern_table names;
    struct intern_table shared_names;
    ARRAY(struct observed_function) observed; /* for each compared function */
    struct observations whole[2];
};

/*
 * Finds the names that several functions share. Only those functions are told apart by file, so
 * that any other stays one row when it moves to another file.
 */
static void find_shared_names(struct comparer *comparer, const struct side *side)
{
    for (size_t r = 0; r < side->runs.count; r++) {
        const struct profile *run = side->runs.items[r];
        for (size_t i = 0; i < run->functions.count; i++) {
            const struct profile_function *function = &run->functions.items[i];
            if (*function->qualifier)
                intern(&comparer->shared_names, function->name, strlen(function->name));
        }
    }
}

/* Gives the compared function of each of a profile's frames. */
static uint32_t *enter_functions(struct comparer *comparer, struct profile *profile,
                                 const struct profile *other)
{
    uint32_t *numbers = allocated(calloc(profile->frames.count + 1, sizeof *numbers));
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct profile_function *function =
            &profile->functions.items[profile->frames.items[i].function];
        const char *name = change_name(profile, function, other, &profile->strings);
        if (name == function->name && *function->origin &&
            intern_find(&comparer->shared_names, name, strlen(name)) != INTERN_ABSENT)
            name =
                string_pool_format(&profile->strings, "%s [%s]", name, basename(function->origin));
        numbers[i] = intern(&comparer->names, name, strlen(name));
        if (numbers[i] < comparer->observed.count)
            continue;
        ARRAY_EXTEND(&comparer->observed, 1);
        *ARRAY_EXTEND(&comparer->comparison.functions, 1) = (struct compared_function){
            .name = name, .module = profile->modules.items[function->module].name};
    }
    return numbers;
}

static void observe(struct observations *seen, const struct side *side, const struct profile *run,
                    const struct weight *weight, double scale)
{
    scale /= side->period ?: 1;
    double value = scale * (double)weight->value;
    seen->sum += value;
    seen->squares += value * value;
    seen->sampling_variance += scale * scale * change_variance(run, weight, !side->period);
}

static double mean_total(const struct side *side)
{
    double sum = 0;
    for (size_t i = 0; i < side->runs.count; i++)
        sum += (double)side->runs.items[i]->total.value;
    return sum / (double)side->runs.count;
}

/* Runs of one side did the same work, so each is scaled to their mean: a slow run adds no noise. */
static void observe_side(struct comparer *comparer, int which)
{
    const struct side *side = &comparer->comparison.sides[which];
    for (size_t r = 0; r < side->runs.count; r++) {
        struct profile *run = side->runs.items[r];
        uint32_t *numbers =
            enter_functions(comparer, run, comparer->comparison.sides[!which].runs.items[0]);
        struct totals *totals = totals_by_group(run, numbers, comparer->observed.count);
        double scale = run->total.value ? mean_total(side) / (double)run->total.value : 1;
        observe(&comparer->whole[which], side, run, &run->total, 1);
        for (size_t i = 0; i < comparer->observed.count; i++) {
            struct observed_function *function = &comparer->observed.items[i];
            if (!weight_exists(&totals[i].total))
                continue;
            observe(&function->self[which], side, run, &totals[i].self, scale);
            observe(&function->total[which], side, run, &totals[i].total, scale);
        }
        free(totals);
        free(numbers);
    }
}

/* Runs differ by more than sampling explains, so with several, their spread counts if larger. */
static double variance_of_mean(const struct observations *seen, const struct side *side)
{
    double runs = (double)side->runs.count;
    double spread = runs > 1 ? (seen->squares - seen->sum * seen->sum / runs) / (runs - 1) : 0;
    return fmax(spread, seen->sampling_variance / runs) / runs;
}

static struct difference difference_of(const struct side *sides, const struct observations seen[2])
{
    double old = seen[OLD].sum / (double)sides[OLD].runs.count;
    double new = seen[NEW].sum / (double)sides[NEW].runs.count;
    double variance =
        variance_of_mean(&seen[OLD], &sides[OLD]) + variance_of_mean(&seen[NEW], &sides[NEW]);
    return (struct difference){{old, new}, new - old, CHANGE_STANDARD_ERRORS *sqrt(variance)};
}

bool difference_is_real(const struct difference *difference)
{
    return fabs(difference->change) > difference->noise;
}

static int most_changed_first(const void *left, const void *right, void *by_total)
{
    const struct compared_function *first = left;
    const struct compared_function *second = right;
    const struct difference *a = *(const bool *)by_total ? &first->total : &first->self;
    const struct difference *b = *(const bool *)by_total ? &second->total : &second->self;
    if (difference_is_real(a) != difference_is_real(b))
        return difference_is_real(a) ? -1 : 1;
    if (fabs(a->change) != fabs(b->change))
        return fabs(a->change) > fabs(b->change) ? -1 : 1;
    if (a->values[NEW] != b->values[NEW])
        return a->values[NEW] > b->values[NEW] ? -1 : 1;
    return strcmp(first->name, second->name);
}

struct comparison comparison_of(const struct side sides[static 2], bool by_total)
{
    struct comparer comparer = {.comparison = {.sides = sides, .slowdown = 1}};
    find_shared_names(&comparer, &sides[OLD]);
    find_shared_names(&comparer, &sides[NEW]);
    observe_side(&comparer, NEW);
    observe_side(&comparer, OLD);

    struct comparison comparison = comparer.comparison;
    comparison.whole = difference_of(sides, comparer.whole);
    comparison.functions.count = 0;
    for (size_t i = 0; i < comparer.observed.count; i++) {
        struct compared_function function = comparison.functions.items[i];
        function.self = difference_of(sides, comparer.observed.items[i].self);
        function.total = difference_of(sides, comparer.observed.items[i].total);
        if (function.total.values[OLD] || function.total.values[NEW])
            comparison.functions.items[comparison.functions.count++] = function;
    }
    if (comparison.functions.count)
        qsort_r(comparison.functions.items, comparison.functions.count,
                sizeof(struct compared_function), most_changed_first, &by_total);
    free(comparer.observed.items);
    intern_free(&comparer.names);
    intern_free(&comparer.shared_names);
    return comparison;
}
