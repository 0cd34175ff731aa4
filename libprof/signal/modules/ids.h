/* Ids for the definitions that samples refer to. Signal-safe. */
#ifndef LIBPROF_SIGNAL_MODULES_IDS_H
#define LIBPROF_SIGNAL_MODULES_IDS_H

#include "format/record.h"

/* Modules and Python functions have ids below this. JIT code and names have those from here on. */
#define MODULE_ID_LIMIT (1u << 24)

/* An id for code or for a name, never given before in this process; 0 once they have run out. */
uint32_t code_id_next(void);

/* The id that this name had lately, or else a new one. */
uint32_t name_id(struct bytes name);

uint64_t thread_id_next(void);

#endif
