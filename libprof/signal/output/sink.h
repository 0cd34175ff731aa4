/*
 * Where blocks go: profd's socket, or a file. It never waits for profd. Signal-safe; everything
 * here needs sink_lock, which is taken after a thread's lock.
 */
#ifndef LIBPROF_SIGNAL_OUTPUT_SINK_H
#define LIBPROF_SIGNAL_OUTPUT_SINK_H

#include "format/block.h"
#include "format/writer.h"

#include <stdatomic.h>

extern _Atomic bool sink_lock;

/*
 * Makes sure that the sink is open, and introduces the process if it was not. After a failure it
 * backs off, unless the caller is `insistent`. 0 or a negative errno.
 */
int sink_ready(bool insistent);

/* Counts how often it has been opened. */
uint32_t sink_generation(void);

/*
 * How long a ring's samples may wait to be sent. A send costs as much as many samples, so it grows
 * while profd is there to read them from shared memory.
 */
int64_t sink_flush_interval(int64_t now);

/* Whether it has been tried in this run, and whether it is open. These two need no lock. */
bool sink_tried(void);
bool sink_connected(void);

/*
 * Sends one block, whose header has its type, ring and sequence, with the descriptor `fd` unless
 * that is -1. A broken sink is closed.
 */
bool sink_send(struct block_header header, struct bytes payload, int fd);

/* Whether profd has read all that it was sent. */
bool sink_drained(void);

/* Room for the payload of a block that is not from a ring. */
struct writer sink_scratch(void);

void sink_close(void);

/* In the child of a fork, which keeps its parent's sink in case it cannot open its own. */
void sink_after_fork(void);

#endif
