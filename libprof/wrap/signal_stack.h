/* Lends each thread a signal stack when it has no fit one, out of the program's sight. */
#ifndef LIBPROF_WRAP_SIGNAL_STACK_H
#define LIBPROF_WRAP_SIGNAL_STACK_H

#include "libprof/section.h"

/* Both act on the calling thread, inside a section. A `newborn` one most likely has no stack. */
void signal_stack_lend(struct thread *self, bool newborn);
void signal_stack_take_back(struct thread *self);

#endif
