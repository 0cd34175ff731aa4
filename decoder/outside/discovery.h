/*
 * Finds the new threads and children of processes that have no perf events to tell of them. The
 * kernel gives out pids in order, so one read shows which numbers are new since the last look.
 */
#ifndef DECODER_OUTSIDE_DISCOVERY_H
#define DECODER_OUTSIDE_DISCOVERY_H

#include "decoder/outside/sampler.h"

/* Before the first process is added. */
void discovery_begin(struct discovery *discovery);

/* Gives when to look again. */
int64_t discovery_look(struct outside *outside, int64_t now);

void discovery_free(struct discovery *discovery);

#endif
