/* The socket that clients connect to. */
#ifndef PROFD_LISTENER_H
#define PROFD_LISTENER_H

#include <sys/stat.h>
#include <sys/un.h>

struct listener {
    int socket;
    struct sockaddr_un address;
    ino_t inode; /* of the socket's file, if profd made it; otherwise 0 */
};

/*
 * Takes the socket that was passed by systemd's convention; or else binds `path`, or the default
 * if that is NULL, for this user and `group` (-1 for none). Exits with a message if it cannot.
 */
void listener_open(struct listener *listener, const char *path, gid_t group);

/* Removes the name, so that nobody else connects. Those who already have can still be accepted. */
void listener_unlink(struct listener *listener);

#endif
