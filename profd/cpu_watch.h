/*
 * Reads the CPU clock of a process that cannot report its own CPU time, and puts it in the stream's
 * tally. A process reports only when it takes a sample. It takes none while it blocks our signal,
 * and none after libprof has gone dormant.
 */
#ifndef PROFD_CPU_WATCH_H
#define PROFD_CPU_WATCH_H

#include "profd/stream.h"

#include <time.h>

struct cpu_watch {
    uint64_t due_at; /* in steady time; NO_DEADLINE if the process is not watched */
    uint64_t interval;
    clockid_t clock;
    uint64_t origin; /* what the clock read when the stream's CPU time was 0, in nanoseconds */
};

/* Watches nothing if `pid` is 0 or `origin` is NO_CPU_CLOCK_ORIGIN. */
struct cpu_watch cpu_watch_new(uint32_t pid, uint64_t origin);

/* Call it on each message: a process that sends samples needs no watching. */
void cpu_watch_postpone(struct cpu_watch *watch, const struct stream *stream, uint64_t now);

/* Call it when it is due. True if it changed the tally. */
bool cpu_watch_read(struct cpu_watch *watch, struct stream *stream, uint64_t now);

/* Call it when the stream ends. */
void cpu_watch_finish(struct cpu_watch *watch, struct stream *stream);

void cpu_watch_stop(struct cpu_watch *watch);

#endif
