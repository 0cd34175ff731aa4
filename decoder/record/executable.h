/* Tells from a program's file whether libprof can be preloaded into it. */
#ifndef DECODER_RECORD_EXECUTABLE_H
#define DECODER_RECORD_EXECUTABLE_H

#include <stdbool.h>

/* Whether execvp would find a program of this name. */
bool executable_exists(const char *name);

/*
 * `name` is looked up as execvp would, and a script stands for its interpreter. Gives a cause and a
 * remedy that can follow the name; or NULL if there is no obstacle, or no such program.
 */
const char *executable_obstacle(const char *name);

/* Whether musl's loader would run it, which ends a program that is given libprof to preload. */
bool executable_needs_musl(const char *name);

#endif
