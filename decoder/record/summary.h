/* What prof record says when the command has ended: what it got, and why anything is missing. */
#ifndef DECODER_RECORD_SUMMARY_H
#define DECODER_RECORD_SUMMARY_H

#include "decoder/record/child.h"
#include "decoder/record/options.h"
#include "decoder/record/survey.h"

/*
 * Each leaves a note if there is something to explain. `child` is NULL unless the whole of a
 * command was recorded. With `is_explained`, the outside sampler has told why CPU time is missing.
 */
void summary_explain_missing_samples(const struct output *output, const struct survey *survey,
                                     const struct record_options *options,
                                     const struct child *child, bool is_explained);
void summary_explain_missing_agents(const struct output *output, const struct survey *survey,
                                    const char *libraries);

/* One line, on standard error. */
void summary_print(const struct output *output, const struct survey *survey,
                   const struct record_options *options);

#endif
