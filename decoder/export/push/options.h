/* The command line of prof push. */
#ifndef DECODER_EXPORT_PUSH_OPTIONS_H
#define DECODER_EXPORT_PUSH_OPTIONS_H

#include "decoder/export/push/series.h"
#include "decoder/export/push/server.h"

struct push_options {
    struct query query;
    struct series_options series;
    struct server_options server; /* the caller sets `credentials` and `wait` */
    const char *credentials_file;
    const char *state_file;
    bool follow;
    bool backfill;
    uint32_t interval; /* in seconds */
    int input_count;
    char **inputs;
};

/* Exits after --help and on wrong usage. */
struct push_options push_options_parse(int argc, char **argv);

void push_options_free(struct push_options *options);

#endif
