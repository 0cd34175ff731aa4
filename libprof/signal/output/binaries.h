/* Hands profd a descriptor of each sampled module, so that it can keep a copy. Signal-safe. */
#ifndef LIBPROF_SIGNAL_OUTPUT_BINARIES_H
#define LIBPROF_SIGNAL_OUTPUT_BINARIES_H

#include <stdbool.h>
#include <stdint.h>

/* Notes that a module has been sampled. Needs no lock. */
void binaries_notice(uint32_t module);

/*
 * Sends the modules not yet sent on this connection. If profd is behind it sends none, unless the
 * connection is new or this is the `last_chance`.
 */
void binaries_send(bool last_chance);

#endif
