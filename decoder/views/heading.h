/* The lines that open a report and say what was measured, and the remarks that close it. */
#ifndef DECODER_VIEWS_HEADING_H
#define DECODER_VIEWS_HEADING_H

#include "decoder/model/profile.h"

/* "2.00 s of CPU time in app (3 threads)". The profile owns these texts. */
const char *heading_amount(struct profile *profile);

/* "2,001 samples at 999 Hz, 99.9% of stacks complete, none lost" */
const char *heading_quality(struct profile *profile);

/*
 * Turns the profile into its managed view, if the runtime's nameless code would lead otherwise.
 * Gives the paragraph that says so, or NULL.
 */
const char *heading_choose_managed(struct profile *profile);

void heading_print(struct profile *profile);

/* All but the losses, which go to standard error. */
void heading_print_remarks(struct profile *profile);

#endif
