/* Tells a real difference between two profiles from the luck of sampling. */
#ifndef DECODER_MODEL_CHANGE_H
#define DECODER_MODEL_CHANGE_H

#include "decoder/model/profile.h"

/*
 * The largest difference in value between a part of `old` and the same part of `new` that sampling
 * can explain: three standard errors, since a comparison looks at hundreds of functions at once.
 */
double change_noise(const struct profile *old, const struct weight *old_part,
                    const struct profile *new, const struct weight *new_part);

#endif
