/* Counts and shares, as the views write them. */
#ifndef DECODER_MODEL_FIGURES_H
#define DECODER_MODEL_FIGURES_H

#include "decoder/model/profile.h"

/* Standard errors on either side of an estimate that hold the truth 95 times in 100. */
#define CONFIDENCE_95 1.96

/* "12,345" */
struct short_text figure_count(uint64_t count);

/* "1 block", "2 blocks", "3 processes" */
struct short_text figure_counted(uint64_t count, const char *noun);

/* "12.3%". It is never rounded to 100% or to 0%. */
struct short_text figure_share(double part, double whole);

/* The sign, or its ASCII stand-in. */
const char *figure_plus_minus(void);

/* How far the part's true share may be from its sampled one, as a fraction, at 95% confidence. */
double figure_share_error(const struct weight *part, const struct weight *whole);

/* "saw 2.10 s of 5.10 s": the CPU time in the profile, against the kernel's count. */
struct short_text figure_seen(const struct losses *losses);

/* The samples that a thread really got a second; a long wait counts for each of its ticks. */
double figure_rate(const struct profile *profile);

/* Whether that is clearly less than was asked for, where only one rate was. */
bool figure_rate_falls_short(const struct profile *profile);

/* Whether a part of the time is large enough for a column and a place in the heading. */
bool figure_tells_part(const struct profile *profile, enum time_part part);

#endif
