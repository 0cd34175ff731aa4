#include "libprof/signal/output/destination.h"

#include "libprof/signal/os/kernel.h"
#include "libprof/signal/os/say.h"
#include "libprof/signal/os/text.h"
#include "libprof/signal/run/run.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

/* The kernel caps this at twice net.core.wmem_max. */
#define SEND_BUFFER_SIZE (1 << 20)

/* The user of the last listener that we would not trust with our memory; or 0. */
static uid_t stranger;

const char *destination_path(void)
{
    static char path[PATH_MAX];
    if (!destination_is_file())
        return settings.socket;
    struct writer writer = writer_over(path, sizeof path);
    for (const char *at = settings.output; *at; at++) {
        if (at[0] == '%' && at[1] == 'p') {
            text_put_number(&writer, KERNEL(getpid));
            at++;
        } else {
            writer_put(&writer, at, 1);
        }
    }
    return text_end(&writer) ? path : "";
}

static int open_file(struct descriptor *file)
{
    /* Even opening a FIFO or a device has effects. O_NONBLOCK is for one that appears meanwhile. */
    const char *path = destination_path();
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

int destination_append(const struct descriptor *file, const struct iovec parts[static 2])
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

static int check_listener(int fd)
{
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    int result = KERNEL(getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    if (result || peer.uid == 0 || peer.uid == KERNEL(geteuid) || peer.uid == run_first_uid() ||
        peer.uid == settings.socket_owner)
        return result;
    stranger = peer.uid;
    return -EPERM;
}

static int connect_to_profd(struct descriptor *socket)
{
    int type = SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK;
    int result = descriptor_keep(socket, KERNEL(socket, AF_UNIX, type, 0));
    if (result)
        return result;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, settings.socket, sizeof address.sun_path);
    if ((result = KERNEL(connect, socket->number, &address, sizeof address)))
        return result;
    int buffer_size = SEND_BUFFER_SIZE;
    KERNEL(setsockopt, socket->number, SOL_SOCKET, SO_SNDBUF, &buffer_size, sizeof buffer_size);
    return check_listener(socket->number);
}

int destination_open(struct descriptor *descriptor)
{
    stranger = 0;
    int result = destination_is_file() ? open_file(descriptor) : connect_to_profd(descriptor);
    if (result)
        descriptor_close(descriptor);
    return result;
}

bool destination_explain(int error)
{
    const char *path = destination_path();
    char user[16];
    struct writer number = writer_over(user, sizeof user);
    text_put_number(&number, stranger ?: KERNEL(geteuid));
    text_end(&number);
    bool is_absent = error == -ENOENT || error == -ECONNREFUSED;
    if (destination_is_file())
        SAY("cannot write ", path, ": ",
            error == -ESPIPE ? "it is not a regular file" : error_text(error));
    else if (error == -EAGAIN || (is_absent && settings.quiet))
        return false;
    else if (is_absent)
        SAY("no profd answers at ", path, " (", error_text(error),
            "); start one, or set PROF_OUTPUT=FILE");
    else if (stranger)
        SAY(path, " belongs to another user and is not used; PROF_SOCKET_OWNER=", user,
            " would trust it");
    else if (error == -EACCES)
        SAY("cannot connect to ", path, ": Permission denied; user ", user,
            " needs to write to it, as the members of its group may");
    else
        SAY("cannot connect to ", path, ": ", error_text(error));
    return true;
}
