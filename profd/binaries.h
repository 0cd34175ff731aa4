/* Keeps a copy of each sampled binary, by user and build id, for as long as samples may need it. */
#ifndef PROFD_BINARIES_H
#define PROFD_BINARIES_H

#include "common/array.h"
#include "format/store.h"
#include "profd/folder.h"
#include "profd/worker.h"

enum binary_state {
    BINARY_AWAITED, /* samples need it, and no client has sent it yet */
    BINARY_COPYING,
    BINARY_KEPT,
    BINARY_MISSING, /* it could not be kept, or was removed; the next offer is taken up */
};

struct kept_binary {
    char path[STORE_NAME_SIZE];
    uint32_t uid;
    enum binary_state state;
    bool was_refused; /* counted in `refused` already; cleared once it is kept */
    unsigned holders; /* connected clients that run it, and the copy while that is being made */
    uint64_t size;
    uint64_t used_at; /* in seconds since 1970; also the file's modification time */
};

/* The binaries that one client runs. Starts as all zeros. */
typedef ARRAY(struct kept_binary *) binary_holds;

struct kept_binaries {
    const struct folder *folder;
    uint64_t size_limit;
    size_t copies_limit; /* each copy holds a descriptor while it waits */

    ARRAY(struct kept_binary *) kept;
    uint64_t size; /* with the copies that are under way */
    uint64_t refused;
    struct worker copier;
};

/* The caller sets `folder` and `size_limit` first, and `copies_limit` before any offer. */
void binaries_open(struct kept_binaries *binaries);

/* Takes note of the files that someone else has removed. */
void binaries_check(struct kept_binaries *binaries);

/* The same, and also lists the files that someone else has added. */
void binaries_rescan(struct kept_binaries *binaries);

/*
 * Marks a binary as needed by a client's samples, so that it is not removed. NULL if there is no
 * room even to list it.
 */
struct kept_binary *binaries_hold(struct kept_binaries *binaries, binary_holds *holds, uint32_t uid,
                                  struct bytes build_id);

/* Holds the binary too, and closes `file` once it is copied or is not needed. */
void binaries_offer(struct kept_binaries *binaries, binary_holds *holds, uint32_t uid,
                    struct bytes build_id, int file);

void binaries_release(struct kept_binaries *binaries, binary_holds *holds);

/* How many of the listed binaries are in that state. */
size_t binaries_count(struct kept_binary *const *list, size_t count, enum binary_state state);

/* Marks all that are held as used now. */
void binaries_touch(const struct kept_binaries *binaries);

/* Removes those that nobody has held since `time`. */
void binaries_expire(struct kept_binaries *binaries, uint64_t time);

/* Takes note of the copies that are done. */
void binaries_collect(struct kept_binaries *binaries, int milliseconds);

#endif
