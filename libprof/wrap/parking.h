/*
 * Shields a call from the wall clock's signal, which would end it early. The thread's stack is
 * taken beforehand, and the wait is charged to that. All of this keeps errno.
 */
#ifndef LIBPROF_WRAP_PARKING_H
#define LIBPROF_WRAP_PARKING_H

#include "libprof/section.h"
#include "libprof/wrap/next.h"

static inline bool wall_clock_runs_here(void)
{
    return sampler.wall_signal && current_thread;
}

/* For a caller that keeps our signal blocked by itself. False if it was not parked. */
bool park_thread(const char *call);
void resume_thread(void);

/* The same, and blocks our signal. It gives what it blocked, to be passed to park_end. */
signal_mask park_begin(const char *call);
void park_end(const signal_mask *blocked);

/* A parked wait that can be resumed is made in slices, so that a kill loses little. */
#define PARKED_SLICE SECOND

/* Between two slices: writes the wait so far. False, with EINTR, if a handler has ended it. */
bool park_between_slices(void);

/* Parks to the end of the block. */
#define PARK(call) __attribute__((cleanup(park_end), unused)) signal_mask parked = park_begin(call)

/* Returns what the hidden function does, having parked around it if `needed`. */
#define RETURN_PARKED_IF(needed, name, ...)                                                        \
    __auto_type next = NEXT(name);                                                                 \
    if (!wall_clock_runs_here() || !(needed))                                                      \
        return next(__VA_ARGS__);                                                                  \
    PARK(#name);                                                                                   \
    return next(__VA_ARGS__)

#endif
