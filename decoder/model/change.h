/* Tells a real difference between two profiles from the luck of sampling. */
#ifndef DECODER_MODEL_CHANGE_H
#define DECODER_MODEL_CHANGE_H

#include "decoder/model/profile.h"

/* More than the usual two, since a comparison looks at hundreds of functions at once. */
#define CHANGE_STANDARD_ERRORS 3

/*
 * The sampling variance of a part's value. `is_fixed_work` is false for a period of a service's
 * life.
 */
double change_variance(const struct profile *profile, const struct weight *part,
                       bool is_fixed_work);

/*
 * The largest difference in value between a part of `old` and the same part of `new` that sampling
 * can explain.
 */
double change_noise(const struct profile *old, const struct weight *old_part,
                    const struct profile *new, const struct weight *new_part);

/*
 * The name that a function is compared by. An address means the same code only in the same build,
 * so where the builds differ, all of a module's nameless code is compared as "[code in MODULE]". So
 * is all of a binary whose names are lost in `other`: each of its functions would otherwise seem to
 * be new. Such a name is kept in `strings`.
 */
const char *change_name(const struct profile *profile, const struct profile_function *function,
                        const struct profile *other, struct string_pool *strings);

#endif
