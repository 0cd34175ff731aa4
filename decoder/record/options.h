/* The command line of prof record. */
#ifndef DECODER_RECORD_OPTIONS_H
#define DECODER_RECORD_OPTIONS_H

#include <stdbool.h>

struct record_options {
    const char *output;
    unsigned frequency;
    bool wall_clock;
    bool allocations;
    bool quiet;
    bool no_names;
    char **command;
};

/* Exits after --help and on wrong usage. */
struct record_options record_options_parse(int argc, char **argv);

#endif
