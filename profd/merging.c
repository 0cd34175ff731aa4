#include "profd/merging.h"

#include "common/search.h"
#include "profd/clock.h"
#include "profd/log.h"
#include "profd/merge.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SCRATCH_NAME ".merging"
/* A follower of release 0.1 cannot go on in a merged segment, so it gets this long to finish one.
 */
#define DELAY_SECONDS 60

struct merge {
    struct segment name;
    struct stat before;
    int from, to;
    int error;
};

static void run_merge(void *job)
{
    struct merge *merge = job;
    /* The segment's age is told from its last write. */
    const struct timespec times[] = {merge->before.st_atim, merge->before.st_mtim};
    merge->error = merge_segment(merge->from, merge->to);
    if (!merge->error && (futimens(merge->to, times) || fsync(merge->to)))
        merge->error = errno;
}

void merging_abandon(const struct merging *merging)
{
    unlinkat(merging->segments->folder->descriptor, SCRATCH_NAME, 0);
}

void merging_open(struct merging *merging, struct segments *segments)
{
    *merging = (struct merging){.segments = segments};
    worker_start(&merging->worker, run_merge);
    merging_abandon(merging);
}

/* NULL if there is none, or if that one is still open. */
static const struct segment_file *next_in_turn(const struct merging *merging)
{
    const struct segments *segments = merging->segments;
    size_t closed = segments->files.count - (segments->newest >= 0);
    size_t next =
        PARTITION_POINT(i, closed, segments->files.items[i].name.number <= merging->last_number);
    return next < closed && !merging->worker.pending ? &segments->files.items[next] : NULL;
}

uint64_t merging_due_at(const struct merging *merging)
{
    const struct segment_file *file = next_in_turn(merging);
    return file ? file->written_at + DELAY_SECONDS : NO_DEADLINE;
}

static void start(struct merging *merging, struct segment segment)
{
    const struct folder *folder = merging->segments->folder;
    char name[STORE_NAME_SIZE];
    segment_name(&segment, name);
    merging->last_number = segment.number;
    struct merge merge = {.name = segment};
    merge.from = openat(folder->descriptor, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (merge.from < 0)
        return;
    /* Room for a segment that was written under a larger limit would cost too much history. */
    if (segment_is_merged(merge.from) || fstat(merge.from, &merge.before) ||
        (uint64_t)merge.before.st_size > merging->segments->size_limit ||
        (merge.to = folder_create_file(folder, SCRATCH_NAME)) < 0) {
        close(merge.from);
        return;
    }
    merging->room = merge.before.st_size;
    worker_submit(&merging->worker, memcpy(allocated(malloc(sizeof merge)), &merge, sizeof merge));
}

static bool is_at(const struct folder *folder, const char *name, const struct stat *file)
{
    struct stat now;
    return !fstatat(folder->descriptor, name, &now, AT_SYMLINK_NOFOLLOW) &&
           now.st_dev == file->st_dev && now.st_ino == file->st_ino && now.st_size == file->st_size;
}

/* Meanwhile the segment may have been trimmed away, or the whole store replaced. */
static void finish(struct merging *merging, const struct merge *merge)
{
    const struct folder *folder = merging->segments->folder;
    char name[STORE_NAME_SIZE];
    segment_name(&merge->name, name);
    struct stat after;
    if (merge->error)
        log_sparingly("%s/%s stays as it is: %s", folder->path, name,
                      merge->error == EBADMSG ? "it is damaged" : strerror(merge->error));
    else if (!fstat(merge->to, &after) && after.st_size < merge->before.st_size &&
             is_at(folder, name, &merge->before) &&
             !renameat(folder->descriptor, SCRATCH_NAME, folder->descriptor, name))
        segments_note_size(merging->segments, merge->name.number, after.st_size);
    merging_abandon(merging);
    merging->room = 0;
    close(merge->from);
    close(merge->to);
}

void merging_tend(struct merging *merging)
{
    struct merge *merge = worker_collect(&merging->worker, 0);
    if (merge)
        finish(merging, merge);
    free(merge);
    if (wall_time() / MICROSECONDS_PER_SECOND >= merging_due_at(merging))
        start(merging, next_in_turn(merging)->name);
}
