/* Finds profd and libprof beside the running program: in a build tree, or under any prefix. */
#ifndef DECODER_RECORD_INSTALLATION_H
#define DECODER_RECORD_INSTALLATION_H

#include <limits.h>

struct installation {
    char profd[PATH_MAX];
    char libraries[PATH_MAX]; /* the folder, by a name that the loader's variables can hold */
};

/* Exits if a part is missing. */
void installation_find(struct installation *installation);

/* Adds libprof to LD_PRELOAD in our environment. */
void installation_preload(const struct installation *installation);

/* After that, adds a library of wrappers. It goes first, before any allocator that is preloaded. */
void installation_preload_wrappers(const struct installation *installation, const char *name);

#endif
