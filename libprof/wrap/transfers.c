/*
 * Calls that move data and that the kernel would not restart after the wall clock's signal: see
 * "Interruption of system calls" in signal(7). A transfer that has begun would come back short.
 */
#include "libprof/wrap/parking.h"

#include <semaphore.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>

/* Fortified programs call these, and libc declares them only to such programs. */
ssize_t __read_chk(int fd, void *data, size_t size, size_t room);
ssize_t __recv_chk(int fd, void *data, size_t size, size_t room, int flags);
ssize_t __recvfrom_chk(int fd, void *data, size_t size, size_t room, int flags,
                       __SOCKADDR_ARG address, socklen_t *length);

/* Calls on a socket do restart, unless it has a timeout. */
static _Atomic bool timeouts_in_use;

static bool receive_can_break(int flags)
{
    return !(flags & MSG_DONTWAIT) && (timeouts_in_use || flags & MSG_WAITALL);
}

static bool send_can_break(size_t size, int flags)
{
    return !(flags & MSG_DONTWAIT) && (timeouts_in_use || size > PIPE_BUF);
}

WRAPPER(int, setsockopt, int fd, int level, int option, const void *value, socklen_t size)
{
    if (level == SOL_SOCKET && (option == SO_RCVTIMEO || option == SO_SNDTIMEO))
        timeouts_in_use = true;
    return NEXT(setsockopt)(fd, level, option, value, size);
}

#define LIST(...) __VA_ARGS__
#define SHIELDED(type, name, parameters, arguments, needed)                                        \
    WRAPPER(type, name, LIST parameters)                                                           \
    {                                                                                              \
        RETURN_PARKED_IF(needed, name, LIST arguments);                                            \
    }

/* clang-format off */
SHIELDED(int, accept, (int fd, struct sockaddr *address, socklen_t *length),
         (fd, address, length), timeouts_in_use)
SHIELDED(int, accept4, (int fd, struct sockaddr *address, socklen_t *length, int flags),
         (fd, address, length, flags), timeouts_in_use)
SHIELDED(int, connect, (int fd, const struct sockaddr *address, socklen_t length),
         (fd, address, length), timeouts_in_use)

SHIELDED(ssize_t, read, (int fd, void *data, size_t size),
         (fd, data, size), receive_can_break(0))
SHIELDED(ssize_t, __read_chk, (int fd, void *data, size_t size, size_t room),
         (fd, data, size, room), receive_can_break(0))
SHIELDED(ssize_t, readv, (int fd, const struct iovec *parts, int count),
         (fd, parts, count), receive_can_break(0))
SHIELDED(ssize_t, recv, (int fd, void *data, size_t size, int flags),
         (fd, data, size, flags), receive_can_break(flags))
SHIELDED(ssize_t, __recv_chk, (int fd, void *data, size_t size, size_t room, int flags),
         (fd, data, size, room, flags), receive_can_break(flags))
SHIELDED(ssize_t, recvfrom,
         (int fd, void *data, size_t size, int flags, struct sockaddr *address, socklen_t *length),
         (fd, data, size, flags, address, length), receive_can_break(flags))
SHIELDED(ssize_t, __recvfrom_chk,
         (int fd, void *data, size_t size, size_t room, int flags, struct sockaddr *address,
          socklen_t *length),
         (fd, data, size, room, flags, address, length), receive_can_break(flags))
SHIELDED(ssize_t, recvmsg, (int fd, struct msghdr *message, int flags),
         (fd, message, flags), receive_can_break(flags))
SHIELDED(int, recvmmsg,
         (int fd, struct mmsghdr *messages, unsigned count, int flags, struct timespec *timeout),
         (fd, messages, count, flags, timeout), receive_can_break(flags | MSG_WAITALL))

SHIELDED(ssize_t, write, (int fd, const void *data, size_t size),
         (fd, data, size), send_can_break(size, 0))
SHIELDED(ssize_t, writev, (int fd, const struct iovec *parts, int count),
         (fd, parts, count), true)
SHIELDED(ssize_t, send, (int fd, const void *data, size_t size, int flags),
         (fd, data, size, flags), send_can_break(size, flags))
SHIELDED(ssize_t, sendto,
         (int fd, const void *data, size_t size, int flags, const struct sockaddr *address,
          socklen_t length),
         (fd, data, size, flags, address, length), send_can_break(size, flags))
SHIELDED(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags),
         (fd, message, flags), send_can_break(SIZE_MAX, flags))
SHIELDED(int, sendmmsg, (int fd, struct mmsghdr *messages, unsigned count, int flags),
         (fd, messages, count, flags), send_can_break(SIZE_MAX, flags))
SHIELDED(ssize_t, sendfile, (int to, int from, off_t *offset, size_t size),
         (to, from, offset, size), true)
SHIELDED(ssize_t, sendfile64, (int to, int from, off64_t *offset, size_t size),
         (to, from, offset, size), true)

SHIELDED(ssize_t, msgrcv, (int queue, void *message, size_t size, long type, int flags),
         (queue, message, size, type, flags), !(flags & IPC_NOWAIT))
SHIELDED(int, msgsnd, (int queue, const void *message, size_t size, int flags),
         (queue, message, size, flags), !(flags & IPC_NOWAIT))
SHIELDED(int, semop, (int set, struct sembuf *steps, size_t count),
         (set, steps, count), true)
SHIELDED(int, semtimedop,
         (int set, struct sembuf *steps, size_t count, const struct timespec *timeout),
         (set, steps, count, timeout), true)
SHIELDED(int, sem_timedwait, (sem_t *semaphore, const struct timespec *until),
         (semaphore, until), true)
SHIELDED(int, sem_clockwait, (sem_t *semaphore, clockid_t clock, const struct timespec *until),
         (semaphore, clock, until), true)
/* clang-format on */
