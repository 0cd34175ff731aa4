#include "profd/listener.h"

#include "format/query.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* Each waiting hello holds a descriptor in flight, which counts against its user's limit. */
#define BACKLOG           128
#define PASSED_DESCRIPTOR 3

static long number_in(const char *variable)
{
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 10) : 0;
}

static int socket_option(int socket, int name)
{
    int value = -1;
    getsockopt(socket, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return value;
}

static void adopt(struct listener *listener)
{
    int socket = listener->socket = PASSED_DESCRIPTOR;
    if (number_in("LISTEN_FDS") != 1 || socket_option(socket, SO_DOMAIN) != AF_UNIX ||
        socket_option(socket, SO_TYPE) != SOCK_SEQPACKET ||
        socket_option(socket, SO_ACCEPTCONN) != 1)
        errx(EXIT_FAILURE, "must be passed one Unix socket, as by ListenSequentialPacket=PATH");
    fcntl(socket, F_SETFL, O_NONBLOCK);
    getsockname(socket, (struct sockaddr *)&listener->address,
                &(socklen_t){sizeof listener->address - 1});
}

static int new_socket(void)
{
    int descriptor = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        err(EXIT_FAILURE, "cannot make a socket");
    return descriptor;
}

static void remove_if_stale(const struct sockaddr_un *address)
{
    const char *path = address->sun_path;
    struct stat status;
    if (lstat(path, &status))
        return;
    if (!S_ISSOCK(status.st_mode))
        errx(EXIT_FAILURE, "%s exists and is not a socket", path);
    int probe = new_socket();
    if (!connect(probe, (const struct sockaddr *)address, sizeof *address) || errno == EAGAIN ||
        errno == EPROTOTYPE)
        errx(EXIT_FAILURE, "%s is in use: another program, perhaps a profd, listens on it", path);
    if (errno != ECONNREFUSED || unlink(path))
        err(EXIT_FAILURE, "cannot replace the socket %s", path);
    close(probe);
}

static const char *default_path(char buffer[static PATH_MAX])
{
    const char *runtime = getenv("XDG_RUNTIME_DIR");
    if (runtime && *runtime) {
        snprintf(buffer, PATH_MAX, "%s/" USER_SOCKET_NAME, runtime);
        return buffer;
    }
    char folder[] = SYSTEM_SOCKET_PATH;
    if (!mkdir(dirname(folder), 0755))
        chmod(folder, 0755);
    else if (errno != EEXIST)
        err(EXIT_FAILURE, "name a socket with --socket, since %s cannot be made", folder);
    return SYSTEM_SOCKET_PATH;
}

static void bind_to(struct listener *listener, const char *path, gid_t group)
{
    struct sockaddr_un *address = &listener->address;
    size_t room = sizeof address->sun_path;
    if ((size_t)snprintf(address->sun_path, room, "%s", path) >= room)
        errx(EXIT_FAILURE, "a socket's path may have at most %zu bytes: %s", room - 1, path);
    remove_if_stale(address);

    /* Nobody can connect until it listens, and by then it has the right group. */
    listener->socket = new_socket();
    mode_t mask = umask(group == (gid_t)-1 ? 0177 : 0117);
    if (bind(listener->socket, (struct sockaddr *)address, sizeof *address))
        err(EXIT_FAILURE, "cannot make the socket %s", path);
    umask(mask);
    struct stat status;
    if (lchown(path, -1, group) || lstat(path, &status) || listen(listener->socket, BACKLOG)) {
        warn("cannot set up the socket %s", path);
        unlink(path);
        exit(EXIT_FAILURE);
    }
    listener->inode = status.st_ino;
}

void listener_open(struct listener *listener, const char *path, gid_t group)
{
    char buffer[PATH_MAX];
    *listener = (struct listener){.address.sun_family = AF_UNIX};
    if (number_in("LISTEN_PID") == getpid())
        adopt(listener);
    else
        bind_to(listener, path ? path : default_path(buffer), group);
}

void listener_unlink(struct listener *listener)
{
    struct stat status;
    if (!lstat(listener->address.sun_path, &status) && status.st_ino == listener->inode)
        unlink(listener->address.sun_path);
}
