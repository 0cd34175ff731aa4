/* Decides which functions of a comparison fail --fail-above. */
#ifndef DECODER_VIEWS_VERDICT_H
#define DECODER_VIEWS_VERDICT_H

#include "decoder/views/comparison.h"

/* The factor by which all parts of the program took longer, as on a busier machine; or 1. */
double verdict_common_slowdown(const struct comparison *comparison);

/* How much a function grew beyond comparison->slowdown, or 0 if that is within noise. */
double verdict_growth(const struct comparison *comparison, const struct difference *difference);

/*
 * Marks the functions that grew by more than this fraction of the old side, and counts them. That
 * is in self time; or, if no function did so but the whole did, in total time.
 */
size_t verdict_mark_failures(struct comparison *comparison, double limit);

#endif
