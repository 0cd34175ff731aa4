/* Timed waits for a semaphore, which any handler would end with EINTR. */
#include "libprof/wrap/wait.h"

#include <semaphore.h>

static int wait_in_slices(const char *name, sem_t *semaphore, clockid_t clock,
                          const struct timespec *until)
{
    PARK(name);
    int saved_errno = errno;
    while (parked && timeout_is_valid(until)) {
        struct timespec slice_end = timespec_of(clock_read(clock) + PARKED_SLICE);
        if (slice_end.tv_sec >= until->tv_sec)
            break;
        int result = NEXT(sem_clockwait)(semaphore, clock, &slice_end);
        if (!result || errno != ETIMEDOUT || !park_between_slices())
            return result;
        errno = saved_errno;
    }
    return NEXT(sem_clockwait)(semaphore, clock, until);
}

WRAPPER(int, sem_timedwait, sem_t *semaphore, const struct timespec *until)
{
    if (!wall_clock_runs_here() || !until)
        return NEXT(sem_timedwait)(semaphore, until);
    return wait_in_slices("sem_timedwait", semaphore, CLOCK_REALTIME, until);
}

WRAPPER(int, sem_clockwait, sem_t *semaphore, clockid_t clock, const struct timespec *until)
{
    if (!wall_clock_runs_here() || !until)
        return NEXT(sem_clockwait)(semaphore, clock, until);
    return wait_in_slices("sem_clockwait", semaphore, clock, until);
}
