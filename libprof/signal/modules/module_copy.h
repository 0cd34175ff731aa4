/* A stand-in for a module's file, made from the module's memory. Signal-safe. */
#ifndef LIBPROF_SIGNAL_MODULE_COPY_H
#define LIBPROF_SIGNAL_MODULE_COPY_H

#include "format/record.h"

/*
 * A memfd with each read-only segment and the dynamic section at its offset in the file, and no
 * section headers; or -1. The module may be unloaded meanwhile, so check what the copy holds.
 */
int module_copy(const struct module_record *module);

#endif
