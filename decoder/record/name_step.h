/* The last step of a recording: it appends the names that the samples need. */
#ifndef DECODER_RECORD_NAME_STEP_H
#define DECODER_RECORD_NAME_STEP_H

#include "decoder/record/mapped_files.h"
#include "decoder/record/output.h"

/*
 * Call it with signals blocked and no other thread running. A signal that asks us to end skips the
 * rest of the step, and the file stays whole.
 */
void name_step_run(const struct output *output, const struct mapped_files *files);

#endif
