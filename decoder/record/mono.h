/* Gets the agent into every Mono that a command starts, and explains the ones that it missed. */
#ifndef DECODER_RECORD_MONO_H
#define DECODER_RECORD_MONO_H

#include "decoder/record/options.h"
#include "decoder/record/survey.h"

/*
 * Extends MONO_ENV_OPTIONS in our environment. No search path changes: Mono finds the agent
 * through the preloaded libprof, which lies beside it in the folder `libraries`.
 */
void mono_prepare_environment(const char *libraries, const struct record_options *asked);

/*
 * If the stream is that of a Mono without the agent, gives a reason and a remedy that can follow
 * "NAME (pid N) ". Otherwise NULL.
 */
const char *mono_explain_missing_agent(const char *libraries, const struct survey *survey,
                                       const struct surveyed_stream *stream);

#endif
