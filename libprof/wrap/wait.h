/*
 * Waits that go on after a sample, and end after any signal of the program's. Every signal is
 * blocked except inside the wait itself, so the handler can tell that it alone ended it.
 */
#ifndef LIBPROF_WRAP_WAIT_H
#define LIBPROF_WRAP_WAIT_H

#include "libprof/wrap/parking.h"

struct wait {
    const char *name;
    /* Waits once, as ppoll does. */
    int (*attempt)(void *arguments, const struct timespec *timeout, const sigset_t *mask);
    void *arguments;
    const struct timespec *timeout; /* NULL for ever */
    const sigset_t *mask;           /* NULL for the thread's own */
    struct timespec left;           /* of the timeout, afterwards */
};

/* Whether a call needs wait_out. One with a bad timeout is left to fail by itself. */
bool wait_needs_care(const struct timespec *timeout, const sigset_t *mask);

/* Gives the result of the last attempt. */
int wait_out(struct wait *wait);

/* When a timeout ends by the monotonic clock, and how much of it is left. */
int64_t deadline_after(const struct timespec *timeout);
struct timespec time_until(int64_t deadline);

static inline bool timeout_is_valid(const struct timespec *timeout)
{
    return !timeout || (timeout->tv_sec >= 0 && timeout->tv_nsec >= 0 && timeout->tv_nsec < SECOND);
}

#endif
