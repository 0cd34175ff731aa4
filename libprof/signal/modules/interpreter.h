/* Notices CPython among the modules that walks meet, however it was loaded. Signal-safe. */
#ifndef LIBPROF_SIGNAL_MODULES_INTERPRETER_H
#define LIBPROF_SIGNAL_MODULES_INTERPRETER_H

#include "unwind/python/functions.h"
#include "unwind/python/layout.h"

struct interpreter {
    struct python_functions functions; /* first, as the anchor promises */
    struct python python;
};

/* NULL until one has been met. Only the first is followed. */
extern struct interpreter *_Atomic own_interpreter;

/* Set by PROF_PYTHON=no, before sampling starts. */
extern bool interpreter_is_ignored;

/* For each module, as it gets its id. */
void interpreter_notice(const struct image *image);

#endif
