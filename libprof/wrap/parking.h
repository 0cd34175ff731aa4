/*
 * Shields a call that cannot be resumed from the wall clock's signal, by stopping the thread's
 * timer. Its stack is taken beforehand, and the wait is charged to that. All of this keeps errno.
 */
#ifndef LIBPROF_WRAP_PARKING_H
#define LIBPROF_WRAP_PARKING_H

#include "libprof/next.h"
#include "libprof/section.h"
#include "libprof/signal/threads/thread.h"

static inline bool wall_clock_runs_here(void)
{
    return libprof_state == STATE_WALL_CLOCK && current_thread;
}

/* False if the thread was not parked. */
bool park_begin(const char *call);

/* Charges the wait that has ended, if `parked`, and starts the timer again. */
void park_end(const bool *parked);

/* Parks to the end of the block. */
#define PARK(call) __attribute__((cleanup(park_end), unused)) bool parked = park_begin(call)

/* Calls the wrapped function, with the thread parked if `needed`, and returns its result. */
#define RETURN_PARKED_IF(needed, name, ...)                                                        \
    __auto_type next = NEXT(name);                                                                 \
    if (!wall_clock_runs_here() || !(needed))                                                      \
        return next(__VA_ARGS__);                                                                  \
    PARK(#name);                                                                                   \
    return next(__VA_ARGS__)

#endif
