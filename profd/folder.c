#include "profd/folder.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

static bool admit_group(const struct folder *folder, int descriptor)
{
    struct stat status;
    if (folder->group == (gid_t)-1)
        return true;
    if (fstat(descriptor, &status))
        return false;
    mode_t wanted = S_ISDIR(status.st_mode) ? S_IRGRP | S_IXGRP : S_IRGRP;
    return (status.st_gid == folder->group || !fchown(descriptor, -1, folder->group)) &&
           ((status.st_mode & wanted) == wanted || !fchmod(descriptor, status.st_mode | wanted));
}

static bool make_with_parents(const char *path)
{
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%s", path);
    for (char *slash = parent; (slash = strchr(slash + 1, '/')) && slash[strspn(slash, "/")];) {
        *slash = '\0';
        mkdir(parent, 0777);
        *slash = '/';
    }
    return !mkdir(path, 0700) || errno == EEXIST;
}

struct folder folder_open(const char *path, gid_t group)
{
    if (!make_with_parents(path))
        err(EXIT_FAILURE, "cannot make the store %s", path);
    struct folder folder = {open(path, DIRECTORY_FLAGS), group, realpath(path, NULL), {0}};
    if (folder.descriptor < 0 || !folder.path || eaccess(path, W_OK | X_OK) ||
        fstat(folder.descriptor, &folder.status))
        err(EXIT_FAILURE, "cannot use %s as a store", path);
    if (flock(folder.descriptor, LOCK_EX | LOCK_NB)) {
        if (errno == EWOULDBLOCK)
            errx(EXIT_FAILURE, "the store %s is in use: another profd has locked it", path);
        err(EXIT_FAILURE, "cannot lock the store %s", path);
    }
    if (!admit_group(&folder, folder.descriptor))
        err(EXIT_FAILURE, "cannot give the store %s to group %u", path, group);
    return folder;
}

bool folder_is_gone(const struct folder *folder)
{
    struct stat now;
    if (stat(folder->path, &now))
        return errno == ENOENT || errno == ENOTDIR;
    return now.st_dev != folder->status.st_dev || now.st_ino != folder->status.st_ino;
}

int folder_reopen(struct folder *folder)
{
    int fresh = make_with_parents(folder->path) ? open(folder->path, DIRECTORY_FLAGS) : -1;
    if (fresh < 0)
        return errno;
    int error = 0;
    if (flock(fresh, LOCK_EX | LOCK_NB))
        error = errno == EWOULDBLOCK ? EBUSY : errno;
    else if (!admit_group(folder, fresh) || dup3(fresh, folder->descriptor, O_CLOEXEC) < 0 ||
             fstat(fresh, &folder->status))
        error = errno;
    close(fresh);
    return error;
}

bool folder_lacks(const struct folder *folder, const char *name)
{
    return faccessat(folder->descriptor, name, F_OK, 0) && errno == ENOENT;
}

int folder_create_file(const struct folder *folder, const char *name)
{
    int file = openat(folder->descriptor, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0 || admit_group(folder, file))
        return file;
    int error = errno;
    close(file);
    unlinkat(folder->descriptor, name, 0);
    errno = error;
    return -1;
}

bool folder_create_directory(const struct folder *folder, const char *name)
{
    if (mkdirat(folder->descriptor, name, 0700) && errno != EEXIST)
        return false;
    int directory = openat(folder->descriptor, name, DIRECTORY_FLAGS | O_NOFOLLOW);
    if (directory < 0)
        return false;
    bool admitted = admit_group(folder, directory);
    close(directory);
    return admitted;
}

void folder_list(const struct folder *folder, const char *directory,
                 void (*visit)(void *context, const char *path, const struct stat *status),
                 void *context)
{
    int descriptor = openat(folder->descriptor, directory, DIRECTORY_FLAGS);
    DIR *listing = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!listing) {
        if (errno != ENOENT)
            warn("cannot list %s/%s", folder->path, directory);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char path[PATH_MAX];
        struct stat status;
        snprintf(path, sizeof path, "%s/%s", directory, entry->d_name);
        if (entry->d_name[0] != '.' &&
            !fstatat(descriptor, entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
            visit(context, path, &status);
    }
    closedir(listing);
}
