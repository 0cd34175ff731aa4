/* Copies into a finished recording the names that it needs from its processes' perf maps. */
#ifndef DECODER_RECORD_JIT_NAMES_H
#define DECODER_RECORD_JIT_NAMES_H

#include "decoder/outside/outside.h"
#include "decoder/record/survey.h"

/* Where a process ran much in code that no map names, a note says why. `outside` may be NULL. */
void jit_names_add(const struct output *output, const struct survey *survey,
                   const struct outside *outside);

#endif
