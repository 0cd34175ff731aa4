/* Keeps a copy of each sampled binary, by user and build id, for as long as samples may need it. */
#ifndef PROFD_BINARIES_H
#define PROFD_BINARIES_H

#include "common/array.h"
#include "format/store.h"
#include "profd/folder.h"
#include "profd/worker.h"

struct kept_binary {
    char path[STORE_NAME_SIZE];
    uint32_t uid;
    unsigned holders; /* connected clients that run it, and the copy while that is being made */
    bool failed;      /* to be copied, so the next offer is taken up */
    uint64_t size;
    uint64_t used_at; /* in seconds since 1970; also the file's modification time */
};

/* The binaries that one client runs. Starts as all zeros. */
typedef ARRAY(struct kept_binary *) binary_holds;

struct binaries {
    const struct folder *folder;
    uint64_t size_limit;

    ARRAY(struct kept_binary *) kept;
    uint64_t size; /* with the copies that are under way */
    uint64_t refused;
    struct worker copier;
};

/* The caller sets the first two fields. */
void binaries_open(struct binaries *binaries);

/* Holds the binary for a client, and closes `file` once it is copied or is not needed. */
void binaries_offer(struct binaries *binaries, binary_holds *holds, uint32_t uid,
                    struct bytes build_id, int file);

void binaries_release(const struct binaries *binaries, binary_holds *holds);

/* Marks all that are held as used now. */
void binaries_touch(const struct binaries *binaries);

/* Removes those that nobody has held since `time`. */
void binaries_expire(struct binaries *binaries, uint64_t time);

/* Takes note of the copies that are done. */
void binaries_collect(struct binaries *binaries, int milliseconds);

#endif
