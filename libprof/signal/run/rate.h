/*
 * The rate that the clocks should have now. It begins as the settings have it; `prof control` can
 * change it or pause sampling, and PROF_WINDOW limits sampling to a span of time. A child of fork
 * inherits all this. Signal-safe.
 */
#ifndef LIBPROF_SIGNAL_RUN_RATE_H
#define LIBPROF_SIGNAL_RUN_RATE_H

#include "format/shared_memory.h"

/* Forgets what profd has asked for. */
void rate_reset(void);

/* Call it when a run has begun, and before any of its clocks starts. */
void rate_begin_run(void);

/* Copy what profd asks for to and from the memory that it shares. */
void rate_put_requests(struct shared_requests *requests);
void rate_take_requests(const struct shared_requests *requests);

/* Pauses or resumes the run, and sets settings.period, if either is due. True if one was. */
bool rate_update(void);

#endif
