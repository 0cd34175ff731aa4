#include "decoder/views/comparison.h"

#include "decoder/model/change.h"
#include "decoder/model/totals.h"

#include <math.h>
#include <stdlib.h>

/* Gives the compared function of each of a profile's frames. */
static uint32_t *enter_functions(struct comparison *comparison, int side,
                                 struct intern_table *names)
{
    struct profile *profile = comparison->profiles[side];
    uint32_t *numbers = allocated(calloc(profile->frames.count + 1, sizeof *numbers));
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct profile_function *function =
            &profile->functions.items[profile->frames.items[i].function];
        const char *name =
            change_name(profile, function, comparison->profiles[!side], &profile->strings);
        numbers[i] = intern(names, name, strlen(name));
        if (numbers[i] == comparison->functions.count)
            *ARRAY_EXTEND(&comparison->functions, 1) = (struct compared_function){
                .name = name, .module = profile->modules.items[function->module].name};
    }
    return numbers;
}

static struct difference difference_of(const struct comparison *comparison,
                                       const struct weight *old, const struct weight *new)
{
    return (struct difference){
        {old->value, new->value},
        (double)new->value - (double)old->value,
        change_noise(comparison->profiles[OLD], old, comparison->profiles[NEW], new),
    };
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

struct comparison comparison_of(struct profile *old, struct profile *new, bool by_total)
{
    struct comparison comparison = {.profiles = {old, new}};
    struct intern_table names = {0};
    uint32_t *new_numbers = enter_functions(&comparison, NEW, &names);
    uint32_t *old_numbers = enter_functions(&comparison, OLD, &names);
    size_t count = comparison.functions.count;
    struct totals *before = totals_by_group(old, old_numbers, count);
    struct totals *after = totals_by_group(new, new_numbers, count);

    comparison.whole = difference_of(&comparison, &old->total, &new->total);
    comparison.functions.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct compared_function function = comparison.functions.items[i];
        function.self = difference_of(&comparison, &before[i].self, &after[i].self);
        function.total = difference_of(&comparison, &before[i].total, &after[i].total);
        if (weight_exists(&before[i].total) || weight_exists(&after[i].total))
            comparison.functions.items[comparison.functions.count++] = function;
    }
    if (count)
        qsort_r(comparison.functions.items, comparison.functions.count,
                sizeof(struct compared_function), most_changed_first, &by_total);
    free(before);
    free(after);
    free(old_numbers);
    free(new_numbers);
    intern_free(&names);
    return comparison;
}

static bool grew_beyond(const struct difference *difference, double allowed)
{
    return difference->change > allowed && difference_is_real(difference);
}

/*
 * Total time catches a slowdown that is spread over many small callees. It counts only if the whole
 * grew too, or else a renamed wrapper would fail. Of the callers that share the growth, the one
 * with the least time is nearest to its cause.
 */
size_t comparison_judge(struct comparison *comparison, double limit)
{
    double allowed = limit * (double)comparison->whole.values[OLD];
    struct compared_function *nearest = NULL;
    size_t failures = 0;
    for (size_t i = 0; i < comparison->functions.count; i++) {
        struct compared_function *function = &comparison->functions.items[i];
        function->fails = grew_beyond(&function->self, allowed);
        failures += function->fails;
        if (grew_beyond(&function->total, allowed) &&
            (!nearest || function->total.values[NEW] < nearest->total.values[NEW]))
            nearest = function;
    }
    if (failures || !nearest || !grew_beyond(&comparison->whole, allowed))
        return failures;
    nearest->fails = true;
    return 1;
}
