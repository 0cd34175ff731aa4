/* Takes the records of the perf events: samples of running threads, and news of their processes. */
#ifndef DECODER_OUTSIDE_RUNNING_H
#define DECODER_OUTSIDE_RUNNING_H

#include "decoder/outside/sampler.h"

/* Gives every thread of the process its events. Gives 0 or an errno value. */
int running_attach(struct outside *outside, struct process *process, enum perf_start start);

/* Takes all records up to `now`. */
void running_drain(struct outside *outside, int64_t now);

/*
 * A sample is held until the kernel's names are read, and until the outer part of a deep stack has
 * been watched long enough. This writes those that are ready; with NEVER, all.
 */
void running_release(struct outside *outside, struct process *process, int64_t now);

#endif
