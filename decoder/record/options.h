/* The command line of prof record. */
#ifndef DECODER_RECORD_OPTIONS_H
#define DECODER_RECORD_OPTIONS_H

#include "common/array.h"

#include <stdbool.h>
#include <sys/types.h>

enum sampler {
    SAMPLER_AUTO,
    SAMPLER_INSIDE,
    SAMPLER_OUTSIDE,
};

struct record_options {
    const char *output;
    unsigned frequency;
    bool wall_clock;
    bool allocations;
    unsigned alloc_interval; /* in bytes; 0 for the default */
    bool locks;
    bool quiet;
    bool no_names;
    enum sampler sampler; /* outside, whenever there is no command */
    double delay;         /* in seconds, like the next */
    double duration;      /* 0 for no limit */

    /* Exactly one of these is given. */
    char **command;
    ARRAY(pid_t) pids;
    bool every_process;

    char **arguments; /* all that followed "record" */
};

/* Exits after --help and on wrong usage. */
struct record_options record_options_parse(int argc, char **argv);

#endif
