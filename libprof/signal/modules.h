/* The ELF modules that walks have met, each under an id that is never reused. Signal-safe. */
#ifndef LIBPROF_SIGNAL_MODULES_H
#define LIBPROF_SIGNAL_MODULES_H

#include "format/record.h"

/* Notes the program's own path and the modules that cannot be unloaded. Not for a handler. */
void modules_init(void);

/* Appends the module's record. False if it does not fit or the module has been forgotten. */
bool module_put_record(uint32_t id, struct writer *writer);

/* A read-only, close-on-exec descriptor of the very file that was loaded, or -1. */
int module_open(uint32_t id);

#endif
