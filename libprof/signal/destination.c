#include "libprof/signal/destination.h"

#include "libprof/signal/os/kernel.h"
#include "libprof/signal/os/text.h"
#include "libprof/signal/sampler.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

/* The kernel caps this at twice net.core.wmem_max. */
#define SEND_BUFFER_SIZE (1 << 20)

const char *output_path(void)
{
    static char path[PATH_MAX];
    struct writer writer = writer_over(path, sizeof path);
    for (const char *at = sampler.settings.output; *at; at++) {
        if (at[0] == '%' && at[1] == 'p') {
            text_put_number(&writer, sampler.pid);
            at++;
        } else {
            writer_put(&writer, at, 1);
        }
    }
    return text_end(&writer) ? path : "";
}

int output_open(struct descriptor *file)
{
    /* Even opening a FIFO or a device has effects. O_NONBLOCK is for one that appears meanwhile. */
    const char *path = output_path();
    struct stat status = {0};
    if (!KERNEL(newfstatat, AT_FDCWD, path, &status, 0) && !S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? -EISDIR : -ESPIPE;
    int flags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    int result = descriptor_keep(file, KERNEL(openat, AT_FDCWD, path, flags, 0666));
    /* Tells a process that starts now to join this file, and not to move it aside. */
    if (!result)
        KERNEL(flock, file->number, LOCK_SH | LOCK_NB);
    return result;
}

int output_append(const struct descriptor *file, const struct iovec parts[static 2])
{
    size_t size = parts[0].iov_len + parts[1].iov_len;
    /* The kernel would write the part that fits, and so tear the block. */
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    KERNEL(getrlimit, RLIMIT_FSIZE, &limit);
    if (limit.rlim_cur != RLIM_INFINITY &&
        KERNEL(lseek, file->number, 0L, SEEK_END) + size > limit.rlim_cur)
        return -EFBIG;
    long written = descriptor_write(file, parts, 2);
    return written < 0 ? written : (size_t)written < size ? -ENOSPC : 0;
}

static bool listener_is_trusted(int fd)
{
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    if (KERNEL(getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size))
        return false;
    return peer.uid == 0 || peer.uid == KERNEL(geteuid) || peer.uid == sampler.run.uid ||
           peer.uid == sampler.settings.socket_owner;
}

int profd_connect(struct descriptor *socket)
{
    int type = SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK;
    int result = descriptor_keep(socket, KERNEL(socket, AF_UNIX, type, 0));
    if (result)
        return result;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, sampler.settings.socket, sizeof address.sun_path);
    if ((result = KERNEL(connect, socket->number, &address, sizeof address)))
        return result;
    int buffer_size = SEND_BUFFER_SIZE;
    KERNEL(setsockopt, socket->number, SOL_SOCKET, SO_SNDBUF, &buffer_size, sizeof buffer_size);
    return listener_is_trusted(socket->number) ? 0 : -EPERM;
}
