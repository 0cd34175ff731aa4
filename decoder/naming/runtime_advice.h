/* How to make each runtime name the code that it generates. */
#ifndef DECODER_NAMING_RUNTIME_ADVICE_H
#define DECODER_NAMING_RUNTIME_ADVICE_H

#include "decoder/samples/streams.h"

#define ADVICE_FOR_ANY_RUNTIME                                                                     \
    "A JIT can name its code in a perf map, /tmp/perf-PID.map, or with prof_code_add."

/* A sentence for the runtime that the process is or has loaded; NULL if it is none that we know. */
const char *runtime_advice(const struct streams *streams, const struct stream *stream);

#endif
