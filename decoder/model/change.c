#include "decoder/model/change.h"

#include <math.h>

/*
 * A clock samples at even steps, so the total time is known to within one sample, and only its
 * division among the parts is random. For allocations, for what a filter keeps, and for the load in
 * a period, the total is random too.
 */
double change_variance(const struct profile *profile, const struct weight *part, bool is_fixed_work)
{
    const struct weight *whole = &profile->total;
    if (!metric_info(profile->metric)->sampled || !whole->value)
        return 0;
    double one_sample = pow(whole->squares / (double)whole->value, 2);
    if (!is_fixed_work || profile->metric != METRIC_TIME || profile->filtered_samples)
        return one_sample + part->squares;
    return one_sample + weight_variance_within(part, whole);
}

double change_noise(const struct profile *old, const struct weight *old_part,
                    const struct profile *new, const struct weight *new_part)
{
    return CHANGE_STANDARD_ERRORS *
           sqrt(change_variance(old, old_part, true) + change_variance(new, new_part, true));
}

const char *change_name(const struct profile *profile, const struct profile_function *function,
                        const struct profile *other, struct string_pool *strings)
{
    const struct profile_module *module = &profile->modules.items[function->module];
    if (module->kind != MODULE_BINARY)
        return function->name;
    bool comparable = function->named;
    for (size_t i = 0; i < other->modules.count; i++) {
        const struct profile_module *counterpart = &other->modules.items[i];
        if (*module->build_id && !strcmp(counterpart->build_id, module->build_id))
            return function->name;
        comparable &= !counterpart->lost || strcmp(counterpart->name, module->name) != 0;
    }
    return comparable ? function->name : string_pool_format(strings, "[code in %s]", module->name);
}
