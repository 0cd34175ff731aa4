/* Locks that a handler can use. A holder has every signal blocked, and a handler only tries. */
#ifndef LIBPROF_SIGNAL_OS_LOCK_H
#define LIBPROF_SIGNAL_OS_LOCK_H

#include "libprof/signal/os/kernel.h"

#include <stdatomic.h>

#define NO_DEADLINE INT64_MAX

/* Only a thread that is stuck writing to a stalled file system holds a lock for this long. */
#define LOCK_PATIENCE SECOND

static inline bool try_lock(_Atomic bool *lock)
{
    /* Sequentially consistent: stopping changes the run's state, then takes each thread's lock. */
    return !atomic_exchange(lock, true);
}

static inline void unlock(_Atomic bool *lock)
{
    /* Pairs with the exchange in try_lock. */
    atomic_store_explicit(lock, false, memory_order_release);
}

/* Lets another thread get on. Spinning or yielding would starve one of lower real-time priority. */
static inline void pause_briefly(void)
{
    KERNEL(nanosleep, &(struct timespec){0, 10 * MICROSECOND}, NULL);
}

/* False if the monotonic clock passes `deadline` first. */
static inline bool lock_by(_Atomic bool *wanted, int64_t deadline)
{
    while (!try_lock(wanted)) {
        if (clock_read(CLOCK_MONOTONIC) > deadline)
            return false;
        pause_briefly();
    }
    return true;
}

static inline void lock(_Atomic bool *wanted)
{
    lock_by(wanted, NO_DEADLINE);
}

#endif
