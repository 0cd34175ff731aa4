/* Sleeps, which any handler would end early. Under the wall clock they are a ppoll of nothing. */
#include "libprof/wrap/wait.h"

#include <poll.h>
#include <threads.h>

static int attempt_sleep(void *unused, const struct timespec *timeout, const sigset_t *mask)
{
    (void)unused;
    return NEXT(ppoll)(NULL, 0, timeout, mask);
}

/* Behaves as nanosleep does. */
static int sleep_out(const char *name, const struct timespec *duration, struct timespec *left)
{
    struct wait wait = {.name = name, .attempt = attempt_sleep, .timeout = duration};
    int result = wait_out(&wait);
    if (result && left)
        *left = wait.left;
    return result;
}

static bool sleep_needs_care(const struct timespec *duration)
{
    return duration && wait_needs_care(duration, NULL);
}

WRAPPER(int, nanosleep, const struct timespec *duration, struct timespec *left)
{
    if (!sleep_needs_care(duration))
        return NEXT(nanosleep)(duration, left);
    return sleep_out("nanosleep", duration, left);
}

WRAPPER(int, thrd_sleep, const struct timespec *duration, struct timespec *left)
{
    if (!sleep_needs_care(duration))
        return NEXT(thrd_sleep)(duration, left);
    return sleep_out("thrd_sleep", duration, left);
}

WRAPPER(int, clock_nanosleep, clockid_t clock, int flags, const struct timespec *time,
        struct timespec *left)
{
    /* A time of day to sleep until can move, which ppoll would not follow. */
    bool steady = clock == CLOCK_MONOTONIC || (clock == CLOCK_REALTIME && !flags);
    if (!steady || !sleep_needs_care(time)) {
        RETURN_PARKED_IF(true, clock_nanosleep, clock, flags, time, left);
    }
    bool absolute = flags & TIMER_ABSTIME;
    struct timespec duration =
        absolute && time->tv_sec < INT32_MAX ? time_until(nanoseconds_of(*time)) : *time;
    int saved_errno = errno;
    int error = sleep_out("clock_nanosleep", &duration, absolute ? NULL : left) ? errno : 0;
    errno = saved_errno;
    return error;
}

WRAPPER(int, usleep, useconds_t microseconds)
{
    if (!wall_clock_runs_here())
        return NEXT(usleep)(microseconds);
    struct timespec duration = timespec_of(microseconds * MICROSECOND);
    return sleep_out("usleep", &duration, NULL);
}

WRAPPER(unsigned, sleep, unsigned seconds)
{
    if (!wall_clock_runs_here())
        return NEXT(sleep)(seconds);
    struct timespec left = {0, 0};
    sleep_out("sleep", &(struct timespec){seconds, 0}, &left);
    return left.tv_sec;
}

WRAPPER(int, pause, void)
{
    return wall_clock_runs_here() ? sleep_out("pause", NULL, NULL) : NEXT(pause)();
}

WRAPPER(int, sigsuspend, const sigset_t *mask)
{
    if (!mask || !wait_needs_care(NULL, mask))
        return NEXT(sigsuspend)(mask);
    return wait_out(&(struct wait){.name = "sigsuspend", .attempt = attempt_sleep, .mask = mask});
}
