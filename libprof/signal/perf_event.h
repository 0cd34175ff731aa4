/* The perf event that signals a thread as it spends user time. Signal-safe. */
#ifndef LIBPROF_SIGNAL_PERF_EVENT_H
#define LIBPROF_SIGNAL_PERF_EVENT_H

#include <stdint.h>
#include <sys/types.h>

/*
 * `tid` is the caller's own. The result is a mapped page, which holds the event so that no
 * descriptor has to. NULL if the kernel refuses, which is noted in the profile.
 */
void *perf_event_open_for(pid_t tid, int64_t period);

void perf_event_close(void *page);

#endif
