/* A store's directory, and who may read what is made in it. */
#ifndef PROFD_FOLDER_H
#define PROFD_FOLDER_H

#include <stdbool.h>
#include <sys/stat.h>

struct folder {
    int descriptor;
    gid_t group; /* -1 for none */
    const char *path;
    struct stat status; /* when it was opened */
};

/* Makes it if need be, and locks it for the life of the process. Exits with a message if not. */
struct folder folder_open(const char *path, gid_t group);

/* Whether its path no longer leads to it, since it was removed, moved or replaced. */
bool folder_is_gone(const struct folder *folder);

/* Makes and locks its path again, under the same descriptor. Gives 0 or an errno. */
int folder_reopen(struct folder *folder);

/* Whether a name in the folder is known not to exist. */
bool folder_lacks(const struct folder *folder, const char *name);

/* These take names relative to the folder, and set errno if they fail. */
int folder_create_file(const struct folder *folder, const char *name);
bool folder_create_directory(const struct folder *folder, const char *name);

/* Visits each name in a directory of the folder that does not start with a dot. */
void folder_list(const struct folder *folder, const char *directory,
                 void (*visit)(void *context, const char *path, const struct stat *status),
                 void *context);

#endif
