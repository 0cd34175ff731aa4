/* What recording a command and recording running processes share: the file, profd, and the end. */
#ifndef DECODER_RECORD_RECORDING_H
#define DECODER_RECORD_RECORDING_H

#include "decoder/outside/outside.h"
#include "decoder/record/child.h"
#include "decoder/record/collector.h"
#include "decoder/record/installation.h"
#include "decoder/record/mapped_files.h"
#include "decoder/record/options.h"
#include "decoder/record/output.h"

struct recording {
    struct record_options options;
    struct installation installation;
    struct output output;
    struct collector collector;
    struct mapped_files files;
    struct outside *outside; /* NULL if nothing is sampled from outside */
};

/* Makes the file and starts profd. False, with a message, on failure. */
bool recording_open(struct recording *recording);

void recording_make_outside(struct recording *recording, enum outside_scope scope, bool waits,
                            bool perf_is_filtered);

/* There is something to record: the older profile gives way, and the outside sampler starts. */
bool recording_begin(struct recording *recording);

/* There is nothing to record: all is put back as it was. */
void recording_abandon(struct recording *recording);

/*
 * Completes the file, and says what it holds. `child` is the command, if the recording is of the
 * whole of one. False if the file could not be written.
 */
bool recording_finish(struct recording *recording, const struct child *child);

/* These two give the exit status. */
int record_command(struct recording *recording, char **argv);
int record_running_processes(struct recording *recording);

#endif
