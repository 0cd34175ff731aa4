/* poll, select and epoll, which any handler would end with EINTR. */
#include "libprof/wrap/wait.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

/* Weak, so that musl, which lacks it, can load us. */
__attribute__((weak)) _Noreturn void __chk_fail(void);

WRAPPER(int, poll, struct pollfd *fds, nfds_t count, int milliseconds)
{
    if (!wait_needs_care(NULL))
        return NEXT(poll)(fds, count, milliseconds);
    RETURN_RESUMED(poll, NULL, fds, count, wait_milliseconds_left(&wait, milliseconds));
}

WRAPPER(int, ppoll, struct pollfd *fds, nfds_t count, const struct timespec *timeout,
        const sigset_t *mask)
{
    if (!wait_needs_care(mask))
        return NEXT(ppoll)(fds, count, timeout, mask);
    RETURN_RESUMED(ppoll, mask, fds, count, wait_time_left(&wait, timeout), mask);
}

WRAPPER(int, __poll_chk, struct pollfd *fds, nfds_t count, int milliseconds, size_t room)
{
    if (room / sizeof *fds < count)
        __chk_fail();
    return wrapped_poll(fds, count, milliseconds);
}

WRAPPER(int, __ppoll_chk, struct pollfd *fds, nfds_t count, const struct timespec *timeout,
        const sigset_t *mask, size_t room)
{
    if (room / sizeof *fds < count)
        __chk_fail();
    return wrapped_ppoll(fds, count, timeout, mask);
}

/* An interrupted attempt leaves the sets as they were, and the remaining time in `limit`. */
WRAPPER(int, select, int count, fd_set *read, fd_set *write, fd_set *except, struct timeval *limit)
{
    if (!wait_needs_care(NULL))
        return NEXT(select)(count, read, write, except, limit);
    RETURN_RESUMED(select, NULL, count, read, write, except, limit);
}

WRAPPER(int, pselect, int count, fd_set *read, fd_set *write, fd_set *except,
        const struct timespec *timeout, const sigset_t *mask)
{
    if (!wait_needs_care(mask))
        return NEXT(pselect)(count, read, write, except, timeout, mask);
    RETURN_RESUMED(pselect, mask, count, read, write, except, wait_time_left(&wait, timeout), mask);
}

WRAPPER(int, epoll_wait, int fd, struct epoll_event *events, int count, int milliseconds)
{
    if (!wait_needs_care(NULL))
        return NEXT(epoll_wait)(fd, events, count, milliseconds);
    RETURN_RESUMED(epoll_wait, NULL, fd, events, count,
                   wait_milliseconds_left(&wait, milliseconds));
}

WRAPPER(int, epoll_pwait, int fd, struct epoll_event *events, int count, int milliseconds,
        const sigset_t *mask)
{
    if (!wait_needs_care(mask))
        return NEXT(epoll_pwait)(fd, events, count, milliseconds, mask);
    RETURN_RESUMED(epoll_pwait, mask, fd, events, count,
                   wait_milliseconds_left(&wait, milliseconds), mask);
}

WRAPPER(int, epoll_pwait2, int fd, struct epoll_event *events, int count,
        const struct timespec *timeout, const sigset_t *mask)
{
    if (!wait_needs_care(mask))
        return NEXT(epoll_pwait2)(fd, events, count, timeout, mask);
    RETURN_RESUMED(epoll_pwait2, mask, fd, events, count, wait_time_left(&wait, timeout), mask);
}
