/*
 * Replaces many light rows with a few heavier ones, chosen at random in proportion to their values.
 * Each group keeps its exact total, and every other sum is right on average. The error that this
 * adds is added to the rows' squares, so the usual sampling error covers it.
 */
#ifndef DECODER_MODEL_THINNING_H
#define DECODER_MODEL_THINNING_H

#include "decoder/model/profile.h"

/*
 * Zeroes weights until about `target` are left, though never the last of a group. `group_of` gives
 * each weight's group, and is numbered from 0 with no gaps. The same input gives the same result.
 */
void thin_weights(struct weight *weights, const uint32_t *group_of, size_t count,
                  uint32_t group_count, size_t target);

#endif
