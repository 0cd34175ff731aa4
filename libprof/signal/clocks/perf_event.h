/* The perf event that signals a thread as it spends user time. Signal-safe. */
#ifndef LIBPROF_SIGNAL_CLOCKS_PERF_EVENT_H
#define LIBPROF_SIGNAL_CLOCKS_PERF_EVENT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * Opens an event for the caller, whose id is `tid`. `page` gets a mapping that keeps the event
 * alive with no descriptor, or NULL if the kernel refuses, which is noted in the profile.
 * False if a fork is under way, and the caller should try later.
 */
bool perf_event_try_open(pid_t tid, int64_t period, void **page);

void perf_event_close(void *page);

/*
 * These go around a fork. A child that inherited an event's descriptor would keep it signalling
 * our thread after we had closed it, and perhaps after we had handed the signal back.
 */
void perf_events_before_fork(void);
void perf_events_after_fork(bool in_child);

#endif
