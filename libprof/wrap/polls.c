/* poll, select and epoll, which any handler would end with EINTR. */
#include "libprof/wrap/wait.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

_Noreturn void __chk_fail(void);

struct poll_arguments {
    struct pollfd *fds;
    nfds_t count;
};

struct select_arguments {
    int count;
    fd_set *read, *write, *except;
};

struct epoll_arguments {
    int fd;
    struct epoll_event *events;
    int count;
};

/* NULL, which is for ever, if `milliseconds` is negative. */
static const struct timespec *timeout_of(int milliseconds, struct timespec *timeout)
{
    *timeout = timespec_of(milliseconds * MILLISECOND);
    return milliseconds < 0 ? NULL : timeout;
}

static int attempt_poll(void *arguments, const struct timespec *timeout, const sigset_t *mask)
{
    const struct poll_arguments *poll = arguments;
    return NEXT(ppoll)(poll->fds, poll->count, timeout, mask);
}

WRAPPER(int, ppoll, struct pollfd *fds, nfds_t count, const struct timespec *timeout,
        const sigset_t *mask)
{
    if (!wait_needs_care(timeout, mask))
        return NEXT(ppoll)(fds, count, timeout, mask);
    struct poll_arguments arguments = {fds, count};
    return wait_out(&(struct wait){"ppoll", attempt_poll, &arguments, timeout, mask, {0}});
}

WRAPPER(int, poll, struct pollfd *fds, nfds_t count, int milliseconds)
{
    if (!wall_clock_runs_here())
        return NEXT(poll)(fds, count, milliseconds);
    struct poll_arguments arguments = {fds, count};
    const struct timespec *timeout = timeout_of(milliseconds, &(struct timespec){0});
    return wait_out(&(struct wait){"poll", attempt_poll, &arguments, timeout, NULL, {0}});
}

WRAPPER(int, __ppoll_chk, struct pollfd *fds, nfds_t count, const struct timespec *timeout,
        const sigset_t *mask, size_t room)
{
    if (room / sizeof *fds < count)
        __chk_fail();
    return wrapped_ppoll(fds, count, timeout, mask);
}

WRAPPER(int, __poll_chk, struct pollfd *fds, nfds_t count, int milliseconds, size_t room)
{
    if (room / sizeof *fds < count)
        __chk_fail();
    return wrapped_poll(fds, count, milliseconds);
}

/* An attempt that is interrupted leaves the sets as they were. */
static int attempt_select(void *arguments, const struct timespec *timeout, const sigset_t *mask)
{
    const struct select_arguments *sets = arguments;
    return NEXT(pselect)(sets->count, sets->read, sets->write, sets->except, timeout, mask);
}

WRAPPER(int, pselect, int count, fd_set *read, fd_set *write, fd_set *except,
        const struct timespec *timeout, const sigset_t *mask)
{
    if (!wait_needs_care(timeout, mask))
        return NEXT(pselect)(count, read, write, except, timeout, mask);
    struct select_arguments arguments = {count, read, write, except};
    return wait_out(&(struct wait){"pselect", attempt_select, &arguments, timeout, mask, {0}});
}

WRAPPER(int, select, int count, fd_set *read, fd_set *write, fd_set *except, struct timeval *limit)
{
    if (!wall_clock_runs_here() || (limit && (limit->tv_sec < 0 || limit->tv_usec < 0)))
        return NEXT(select)(count, read, write, except, limit);
    struct select_arguments arguments = {count, read, write, except};
    /* select takes more than a second's worth of microseconds too. */
    struct timespec timeout = timespec_of(limit ? (uint32_t)limit->tv_usec * MICROSECOND : 0);
    timeout.tv_sec += limit ? SMALLER(limit->tv_sec, INT32_MAX) : 0;
    struct wait wait = {"select", attempt_select, &arguments, limit ? &timeout : NULL, NULL, {0}};
    int result = wait_out(&wait);
    if (limit)
        *limit = (struct timeval){wait.left.tv_sec, wait.left.tv_nsec / MICROSECOND};
    return result;
}

static int attempt_epoll(void *arguments, const struct timespec *timeout, const sigset_t *mask)
{
    const struct epoll_arguments *epoll = arguments;
    int milliseconds = timeout ? (nanoseconds_of(*timeout) + MILLISECOND - 1) / MILLISECOND : -1;
    return NEXT(epoll_pwait)(epoll->fd, epoll->events, epoll->count, milliseconds, mask);
}

static int attempt_epoll2(void *arguments, const struct timespec *timeout, const sigset_t *mask)
{
    const struct epoll_arguments *epoll = arguments;
    return NEXT(epoll_pwait2)(epoll->fd, epoll->events, epoll->count, timeout, mask);
}

WRAPPER(int, epoll_wait, int fd, struct epoll_event *events, int count, int milliseconds)
{
    if (!wall_clock_runs_here())
        return NEXT(epoll_wait)(fd, events, count, milliseconds);
    struct epoll_arguments arguments = {fd, events, count};
    const struct timespec *timeout = timeout_of(milliseconds, &(struct timespec){0});
    return wait_out(&(struct wait){"epoll_wait", attempt_epoll, &arguments, timeout, NULL, {0}});
}

WRAPPER(int, epoll_pwait, int fd, struct epoll_event *events, int count, int milliseconds,
        const sigset_t *mask)
{
    if (!wait_needs_care(NULL, mask))
        return NEXT(epoll_pwait)(fd, events, count, milliseconds, mask);
    struct epoll_arguments arguments = {fd, events, count};
    const struct timespec *timeout = timeout_of(milliseconds, &(struct timespec){0});
    return wait_out(&(struct wait){"epoll_pwait", attempt_epoll, &arguments, timeout, mask, {0}});
}

WRAPPER(int, epoll_pwait2, int fd, struct epoll_event *events, int count,
        const struct timespec *timeout, const sigset_t *mask)
{
    if (!wait_needs_care(timeout, mask))
        return NEXT(epoll_pwait2)(fd, events, count, timeout, mask);
    struct epoll_arguments arguments = {fd, events, count};
    return wait_out(&(struct wait){"epoll_pwait2", attempt_epoll2, &arguments, timeout, mask, {0}});
}
