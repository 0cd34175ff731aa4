/* Parses what follows --profile=stat. It touches nothing but its arguments. */
#ifndef LIBPROF_MONO_OPTIONS_H
#define LIBPROF_MONO_OPTIONS_H

#include "libprof/prof.h"

#include <stdbool.h>
#include <stdio.h>

/* What was not given is zero. */
struct agent_options {
    struct prof_options sampling;
    uint32_t alloc_interval; /* bytes allocated for each sample of them */
    bool locks;
    bool help;
};

extern const char agent_help[];

/*
 * `description` is "stat" or "stat:OPTION,...". It is cut up in place, and the result points into
 * it. A wrong option is left out, with one line on `complaints`.
 */
struct agent_options agent_options_parse(char *description, FILE *complaints);

#endif
