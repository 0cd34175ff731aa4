/* Sleeps and timed waits for a semaphore, which any handler would end early. */
#include "libprof/wrap/wait.h"

#include "libprof/signal/modules/readable.h"

#include <semaphore.h>
#include <threads.h>

/* Behaves as clock_nanosleep does. */
static int sleep_out(const char *name, clockid_t clock, int flags, const struct timespec *time,
                     struct timespec *programs_left)
{
    bool is_relative = !(flags & TIMER_ABSTIME);
    const struct timespec *next = time;
    struct timespec left; /* our own, since the program's may be `time` too */
    int error;
    WAIT(name, NULL);
    while (wait_resumes(&wait, error = NEXT(clock_nanosleep)(clock, flags, next, &left))) {
        /* The kernel's own account of what is left grows by the timer's slack at each attempt. */
        bool is_steady = clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME;
        next = !is_relative ? time : is_steady ? wait_time_left(&wait, time) : &left;
    }
    if (error != EINTR || !is_relative || !programs_left)
        return error;
    if (!memory_is_readable((uintptr_t)programs_left, sizeof left))
        return EFAULT;
    *programs_left = left;
    return EINTR;
}

/* Behaves as nanosleep does. */
static int sleep_for(const char *name, const struct timespec *duration, struct timespec *left)
{
    int error = sleep_out(name, CLOCK_REALTIME, 0, duration, left);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

WRAPPER(int, clock_nanosleep, clockid_t clock, int flags, const struct timespec *time,
        struct timespec *left)
{
    if (!wait_needs_care(NULL))
        return NEXT(clock_nanosleep)(clock, flags, time, left);
    return sleep_out("clock_nanosleep", clock, flags, time, left);
}

WRAPPER(int, nanosleep, const struct timespec *duration, struct timespec *left)
{
    if (!wait_needs_care(NULL))
        return NEXT(nanosleep)(duration, left);
    return sleep_for("nanosleep", duration, left);
}

WRAPPER(int, thrd_sleep, const struct timespec *duration, struct timespec *left)
{
    if (!wait_needs_care(NULL))
        return NEXT(thrd_sleep)(duration, left);
    int error = sleep_out("thrd_sleep", CLOCK_REALTIME, 0, duration, left);
    return !error ? 0 : error == EINTR ? -1 : -2;
}

WRAPPER(int, usleep, useconds_t microseconds)
{
    if (!wait_needs_care(NULL))
        return NEXT(usleep)(microseconds);
    struct timespec duration = timespec_of(microseconds * MICROSECOND);
    return sleep_for("usleep", &duration, NULL);
}

WRAPPER(unsigned, sleep, unsigned seconds)
{
    if (!wait_needs_care(NULL))
        return NEXT(sleep)(seconds);
    struct timespec left = {0, 0};
    sleep_for("sleep", &(struct timespec){seconds, 0}, &left);
    return left.tv_sec;
}

WRAPPER(int, pause, void)
{
    if (!wait_needs_care(NULL))
        return NEXT(pause)();
    RETURN_RESUMED(pause, NULL, );
}

WRAPPER(int, sem_timedwait, sem_t *semaphore, const struct timespec *until)
{
    if (!wait_needs_care(NULL))
        return NEXT(sem_timedwait)(semaphore, until);
    RETURN_RESUMED(sem_timedwait, NULL, semaphore, until);
}

WRAPPER(int, sem_clockwait, sem_t *semaphore, clockid_t clock, const struct timespec *until)
{
    if (!wait_needs_care(NULL))
        return NEXT(sem_clockwait)(semaphore, clock, until);
    RETURN_RESUMED(sem_clockwait, NULL, semaphore, clock, until);
}
