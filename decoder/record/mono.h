/* Gets the agent into every Mono that a command starts, and explains the ones that it missed. */
#ifndef DECODER_RECORD_MONO_H
#define DECODER_RECORD_MONO_H

#include "format/record.h"

/*
 * Extends MONO_ENV_OPTIONS in our environment. No search path changes: Mono finds the agent
 * through the preloaded libprof, which lies beside it in the folder `libraries`.
 */
void mono_prepare_environment(const char *libraries, bool alloc);

/*
 * Ask for each module of a process, with its latest process record and its sampled nanoseconds.
 * If they show a Mono without the agent, gives a reason and a remedy that can follow
 * "NAME (pid N) ". Otherwise NULL.
 */
const char *mono_explain_missing_agent(const char *libraries, const struct process_record *process,
                                       struct bytes module_path, uint64_t nanoseconds);

#endif
