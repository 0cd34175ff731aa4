/* Hands profd a descriptor of each sampled module, so that it can keep a copy. Signal-safe. */
#ifndef LIBPROF_SIGNAL_OUTPUT_BINARIES_H
#define LIBPROF_SIGNAL_OUTPUT_BINARIES_H

#include <stdbool.h>
#include <stdint.h>

/* Notes that a module has been sampled. Needs no lock. */
void binaries_notice(uint32_t module);

/* Sends those that this connection has not had, if profd is keeping up or it is the last chance. */
void binaries_send(bool last_chance);

#endif
