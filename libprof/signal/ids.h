/* Ids for the definitions that samples refer to. Signal-safe. */
#ifndef LIBPROF_SIGNAL_IDS_H
#define LIBPROF_SIGNAL_IDS_H

#include "format/record.h"

/* Modules are numbered from 1 up to here, and all else from here on. */
#define MODULE_ID_LIMIT (1u << 24)

/* An id for code or for a name, never given before in this process; 0 once they have run out. */
uint32_t code_id_next(void);

#endif
