/*
 * Calls that move data and that the kernel would not restart after the wall clock's signal: see
 * "Interruption of system calls" in signal(7). A transfer that has begun would come back short.
 */
#include "libprof/wrap/parking.h"

#include <fcntl.h>
#include <linux/major.h>
#include <sys/msg.h>
#include <sys/random.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <termios.h>

/* Fortified programs call these, and libc declares them only to such programs. */
/* Weak, so that musl, which lacks it, can load us. */
__attribute__((weak)) _Noreturn void __chk_fail(void);
ssize_t __recv_chk(int fd, void *data, size_t size, size_t room, int flags);
ssize_t __recvfrom_chk(int fd, void *data, size_t size, size_t room, int flags,
                       __SOCKADDR_ARG address, socklen_t *length);

/* Calls on a socket or a terminal restart harmlessly, unless it has a timeout. */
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

WRAPPER(int, tcsetattr, int fd, int when, const struct termios *modes)
{
    if (modes && !(modes->c_lflag & ICANON) && (modes->c_cc[VTIME] || modes->c_cc[VMIN] > 1))
        timeouts_in_use = true;
    return NEXT(tcsetattr)(fd, when, modes);
}

static ssize_t read_once(int fd, void *data, size_t size)
{
    RETURN_PARKED_IF(timeouts_in_use, read, fd, data, size);
}

/* /dev/zero, /dev/urandom and their kin stop at the end of a page when a signal is pending. */
static bool was_cut_short(int fd, ssize_t got, size_t wanted)
{
    struct stat status = {0};
    return got > 0 && (size_t)got < wanted && got % PAGE_BYTES == 0 &&
           !KERNEL(fstat, fd, &status) && S_ISCHR(status.st_mode) &&
           major(status.st_rdev) == MEM_MAJOR;
}

WRAPPER(ssize_t, read, int fd, void *data, size_t size)
{
    if (!wall_clock_runs_here())
        return NEXT(read)(fd, data, size);
    ssize_t got = read_once(fd, data, size);
    if (!was_cut_short(fd, got, size))
        return got;
    PARK("read");
    ssize_t rest = NEXT(read)(fd, (char *)data + got, size - got);
    return got + LARGER(rest, 0);
}

WRAPPER(ssize_t, __read_chk, int fd, void *data, size_t size, size_t room)
{
    if (size > room)
        __chk_fail();
    return wrapped_read(fd, data, size);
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

SHIELDED(ssize_t, readv, (int fd, const struct iovec *parts, int count),
         (fd, parts, count), true)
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
SHIELDED(ssize_t, splice,
         (int from, off64_t *from_offset, int to, off64_t *to_offset, size_t size, unsigned flags),
         (from, from_offset, to, to_offset, size, flags), true)
SHIELDED(ssize_t, copy_file_range,
         (int from, off64_t *from_offset, int to, off64_t *to_offset, size_t size, unsigned flags),
         (from, from_offset, to, to_offset, size, flags), true)
SHIELDED(ssize_t, getrandom, (void *data, size_t size, unsigned flags),
         (data, size, flags), size > 256)
SHIELDED(int, tcdrain, (int fd),
         (fd), true)

SHIELDED(ssize_t, msgrcv, (int queue, void *message, size_t size, long type, int flags),
         (queue, message, size, type, flags), !(flags & IPC_NOWAIT))
SHIELDED(int, msgsnd, (int queue, const void *message, size_t size, int flags),
         (queue, message, size, flags), !(flags & IPC_NOWAIT))
SHIELDED(int, semop, (int set, struct sembuf *steps, size_t count),
         (set, steps, count), true)
SHIELDED(int, semtimedop,
         (int set, struct sembuf *steps, size_t count, const struct timespec *timeout),
         (set, steps, count, timeout), true)
/* clang-format on */
