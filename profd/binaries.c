#include "profd/binaries.h"

#include "profd/clock.h"
#include "profd/log.h"
#include "profd/share.h"
#include "profd/stream.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define BINARIES_MAX 8192
#define PARTIAL_COPY STORE_BINARIES "/partial"

struct copy {
    const struct folder *folder;
    struct kept_binary *binary; /* of which the copier reads only the path, uid and size */
    int source;
    int error;
};

/* With an offset of our own, since the client could move that of the descriptor. */
static bool copy_bytes(int target, int source, uint64_t size)
{
    for (off_t offset = 0; (uint64_t)offset < size;) {
        errno = ENODATA; /* if the file has shrunk */
        if (sendfile(target, source, &offset, size - offset) <= 0)
            return false;
    }
    return !fdatasync(target);
}

static void run_copy(void *job)
{
    struct copy *copy = job;
    int store = copy->folder->descriptor;
    char directory[STORE_NAME_SIZE];
    snprintf(directory, sizeof directory, STORE_BINARIES "/%u", copy->binary->uid);
    int target = folder_create_directory(copy->folder, STORE_BINARIES)
                     ? folder_create_file(copy->folder, PARTIAL_COPY)
                     : -1;
    if (target < 0 || !copy_bytes(target, copy->source, copy->binary->size) ||
        !folder_create_directory(copy->folder, directory) ||
        renameat(store, PARTIAL_COPY, store, copy->binary->path)) {
        copy->error = errno;
        unlinkat(store, PARTIAL_COPY, 0);
    }
    if (target >= 0)
        close(target);
    close(copy->source);
}

static void set_size(struct kept_binaries *binaries, struct kept_binary *binary, uint64_t size)
{
    binaries->size += size - binary->size;
    binary->size = size;
}

static void set_missing(struct kept_binaries *binaries, struct kept_binary *binary)
{
    binary->state = BINARY_MISSING;
    set_size(binaries, binary, 0);
}

static void refuse(struct kept_binaries *binaries, struct kept_binary *binary, const char *reason)
{
    set_missing(binaries, binary);
    if (binary->was_refused)
        return;
    binary->was_refused = true;
    binaries->refused++;
    log_sparingly("cannot keep %s: %s", binary->path, reason);
}

void binaries_collect(struct kept_binaries *binaries, int milliseconds)
{
    for (struct copy *copy; (copy = worker_collect(&binaries->copier, milliseconds)); free(copy)) {
        copy->binary->holders--;
        if (copy->error) {
            refuse(binaries, copy->binary, strerror(copy->error));
        } else {
            copy->binary->state = BINARY_KEPT;
            copy->binary->was_refused = false;
        }
    }
}

static struct kept_binary *find(const struct kept_binaries *binaries, const char *path)
{
    for (size_t i = 0; i < binaries->kept.count; i++) {
        if (!strcmp(binaries->kept.items[i]->path, path))
            return binaries->kept.items[i];
    }
    return NULL;
}

static struct kept_binary *add(struct kept_binaries *binaries, const char *path, uint32_t uid)
{
    struct kept_binary *binary = allocated(calloc(1, sizeof *binary));
    snprintf(binary->path, sizeof binary->path, "%s", path);
    binary->uid = uid;
    ARRAY_PUSH(&binaries->kept, binary);
    return binary;
}

static void discard(struct kept_binaries *binaries, size_t index)
{
    struct kept_binary *binary = binaries->kept.items[index];
    unlinkat(binaries->folder->descriptor, binary->path, 0);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a freed binary has left the array */
    set_size(binaries, binary, 0);
    binaries->kept.items[index] = binaries->kept.items[--binaries->kept.count];
    free(binary);
}

static void note_file(void *context, const char *path, const struct stat *status)
{
    struct kept_binaries *binaries = context;
    if (!S_ISREG(status->st_mode) || strlen(path) >= STORE_NAME_SIZE)
        return;
    struct kept_binary *binary =
        find(binaries, path)
            ?: add(binaries, path, strtoul(path + sizeof STORE_BINARIES, NULL, 10));
    if (binary->state == BINARY_COPYING)
        return;
    binary->state = BINARY_KEPT;
    binary->used_at = status->st_mtime;
    set_size(binaries, binary, status->st_size);
}

static void note_directory(void *context, const char *path, const struct stat *status)
{
    const struct kept_binaries *binaries = context;
    const char *name = basename(path);
    if (S_ISDIR(status->st_mode) && !name[strspn(name, "0123456789")])
        folder_list(binaries->folder, path, note_file, context);
}

/* The index of the least recently used binary that is not held: of one user, or of any. */
static size_t stalest(const struct kept_binaries *binaries, const uint32_t *uid)
{
    size_t found = binaries->kept.count;
    for (size_t i = 0; i < binaries->kept.count; i++) {
        const struct kept_binary *binary = binaries->kept.items[i];
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a freed binary has left the array */
        if (!binary->holders && (!uid || binary->uid == *uid) &&
            (found == binaries->kept.count ||
             binary->used_at < binaries->kept.items[found]->used_at))
            found = i;
    }
    return found;
}

static void check(struct kept_binaries *binaries, struct kept_binary *binary)
{
    if (binary->state == BINARY_KEPT && folder_lacks(binaries->folder, binary->path))
        set_missing(binaries, binary);
}

void binaries_check(struct kept_binaries *binaries)
{
    for (size_t i = binaries->kept.count; i--;) {
        struct kept_binary *binary = binaries->kept.items[i];
        bool was_kept = binary->state == BINARY_KEPT;
        check(binaries, binary);
        if (was_kept && binary->state == BINARY_MISSING && !binary->holders)
            discard(binaries, i);
    }
}

void binaries_rescan(struct kept_binaries *binaries)
{
    binaries_check(binaries);
    folder_list(binaries->folder, STORE_BINARIES, note_directory, binaries);
    while (binaries->size > binaries->size_limit) {
        size_t index = stalest(binaries, NULL);
        if (index == binaries->kept.count)
            break;
        discard(binaries, index);
    }
}

void binaries_open(struct kept_binaries *binaries)
{
    if (!folder_create_directory(binaries->folder, STORE_BINARIES))
        err(EXIT_FAILURE, "cannot make %s/" STORE_BINARIES, binaries->folder->path);
    unlinkat(binaries->folder->descriptor, PARTIAL_COPY, 0);
    binaries_rescan(binaries);
    worker_start(&binaries->copier, run_copy);
}

/* Whether the user may add a binary. With `only_held`, as if its unheld ones had been removed. */
static bool fits(const struct kept_binaries *binaries, uint32_t uid, uint64_t size, bool only_held)
{
    struct {
        uint64_t count, size;
    } own = {1, size}, others = {0, 0};
    for (size_t i = 0; i < binaries->kept.count; i++) {
        const struct kept_binary *binary = binaries->kept.items[i];
        __auto_type sum = binary->uid == uid ? &own : &others;
        if (sum == &others || binary->holders || !only_held) {
            sum->count++;
            sum->size += binary->size;
        }
    }
    return share_allows(own.count, others.count, BINARIES_MAX) &&
           share_allows(own.size, others.size, binaries->size_limit);
}

/* Removes only binaries of the same user. */
static bool make_room(struct kept_binaries *binaries, uint32_t uid, uint64_t size)
{
    if (!fits(binaries, uid, size, true))
        return false;
    while (!fits(binaries, uid, size, false))
        discard(binaries, stalest(binaries, &uid));
    return true;
}

static void touch(const struct kept_binaries *binaries, struct kept_binary *binary)
{
    uint64_t now = wall_time() / MICROSECONDS_PER_SECOND;
    if (binary->used_at != now)
        utimensat(binaries->folder->descriptor, binary->path, NULL, AT_SYMLINK_NOFOLLOW);
    binary->used_at = now;
}

struct kept_binary *binaries_hold(struct kept_binaries *binaries, binary_holds *holds, uint32_t uid,
                                  struct bytes build_id)
{
    char path[STORE_NAME_SIZE];
    if (!store_binary_path(uid, build_id, path))
        return NULL;
    struct kept_binary *binary = find(binaries, path);
    for (size_t i = 0; binary && i < holds->count; i++) {
        if (holds->items[i] == binary)
            return binary;
    }
    if (holds->count == STREAM_BINARIES_MAX || (!binary && !make_room(binaries, uid, 0))) {
        binaries->refused++;
        log_sparingly("cannot keep %s: its process or its user runs too many binaries", path);
        return NULL;
    }
    binary = binary ?: add(binaries, path, uid);
    binary->holders++;
    ARRAY_PUSH(holds, binary);
    touch(binaries, binary);
    return binary;
}

/* Takes over `file` and returns NULL; or returns why it cannot be copied. */
static const char *begin_copy(struct kept_binaries *binaries, struct kept_binary *binary, int file)
{
    /* Cached attributes, since asking a remote file system could take any time. */
    struct statx status;
    if (statx(file, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_SIZE, &status) ||
        !S_ISREG(status.stx_mode) || !status.stx_size)
        return "it is empty or not a regular file";
    if (binaries->copier.pending >= binaries->copies_limit)
        return "too many others are waiting to be copied";
    if (!make_room(binaries, binary->uid, status.stx_size))
        return "it does not fit; a larger --max-size would make room";
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it is held, so make_room has not freed it */
    set_size(binaries, binary, status.stx_size);
    binary->state = BINARY_COPYING;
    binary->holders++;
    struct copy *copy = allocated(malloc(sizeof *copy));
    *copy = (struct copy){binaries->folder, binary, file, 0};
    worker_submit(&binaries->copier, copy);
    return NULL;
}

void binaries_offer(struct kept_binaries *binaries, binary_holds *holds, uint32_t uid,
                    struct bytes build_id, int file)
{
    struct kept_binary *binary = binaries_hold(binaries, holds, uid, build_id);
    if (binary)
        check(binaries, binary);
    if (binary && (binary->state == BINARY_AWAITED || binary->state == BINARY_MISSING)) {
        const char *refusal = begin_copy(binaries, binary, file);
        if (!refusal)
            return;
        refuse(binaries, binary, refusal);
    }
    close(file);
}

void binaries_release(struct kept_binaries *binaries, binary_holds *holds)
{
    for (size_t i = 0; i < holds->count; i++) {
        struct kept_binary *binary = holds->items[i];
        touch(binaries, binary);
        if (!--binary->holders && binary->state == BINARY_AWAITED)
            refuse(binaries, binary, "its process ended without sending it");
    }
    free(holds->items);
    *holds = (binary_holds){0};
}

size_t binaries_count(struct kept_binary *const *list, size_t count, enum binary_state state)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += list[i]->state == state;
    return found;
}

void binaries_touch(const struct kept_binaries *binaries)
{
    for (size_t i = 0; i < binaries->kept.count; i++) {
        if (binaries->kept.items[i]->holders)
            touch(binaries, binaries->kept.items[i]);
    }
}

void binaries_expire(struct kept_binaries *binaries, uint64_t time)
{
    for (size_t i = binaries->kept.count; i--;) {
        if (!binaries->kept.items[i]->holders && binaries->kept.items[i]->used_at < time)
            discard(binaries, i);
    }
}
