/*
 * Gets names for generated code from the process's perf map. profd is sent the map's descriptor.
 * With no profd, the map's lines that may cover a sampled address are copied to the output file, a
 * few at each flush. Signal-safe.
 */
#ifndef LIBPROF_SIGNAL_OUTPUT_JIT_NAMES_H
#define LIBPROF_SIGNAL_OUTPUT_JIT_NAMES_H

#include <stdbool.h>
#include <stdint.h>

/* A sample has a frame at this address, in no module and no named code. Needs no lock. */
void jit_names_notice(uint64_t address);

/* Needs the sink's lock, and the sink ready. At the `last_chance` it does all that is left. */
void jit_names_send(bool last_chance);

#endif
