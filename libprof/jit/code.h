/* Checks what a runtime says of its code, and copies it into the form that a handler reads. */
#ifndef LIBPROF_JIT_CODE_H
#define LIBPROF_JIT_CODE_H

#include "libprof/signal/modules/jit_index.h"

#define CODE_RECORD_SIZE_MAX 4092

/* Sets `created` to one block, which the caller frees. 0, or the error for prof_code_add. */
int jit_code_create(const struct prof_code *given, struct jit_code **created);

#endif
