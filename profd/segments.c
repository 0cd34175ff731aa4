#include "profd/segments.h"

#include "format/packed.h"
#include "profd/append.h"
#include "profd/clock.h"
#include "profd/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define SYNC_INTERVAL (5 * MICROSECONDS_PER_SECOND)
#define SYNCS_MAX     8
/* Seconds by which a segment's times reach back, for samples that are on their way as it opens. */
#define USUAL_DELAY 3

struct sync {
    int file;
    int directory;
    int error;
};

static void run_sync(void *job)
{
    struct sync *sync = job;
    if (fdatasync(sync->file) || fsync(sync->directory))
        sync->error = errno;
    close(sync->file);
}

void segments_collect(struct segments *segments, int milliseconds)
{
    for (struct sync *sync; (sync = worker_collect(&segments->syncer, milliseconds)); free(sync)) {
        if (sync->error)
            log_sparingly("cannot sync %s: %s", segments->folder->path, strerror(sync->error));
    }
}

void segments_sync(struct segments *segments)
{
    if (segments->sync_due_at == NO_DEADLINE)
        return;
    int file = segments->syncer.pending < SYNCS_MAX ? dup(segments->newest) : -1;
    segments->sync_due_at = file < 0 ? steady_time() + SYNC_INTERVAL : NO_DEADLINE;
    if (file < 0)
        return;
    struct sync *sync = allocated(malloc(sizeof *sync));
    *sync = (struct sync){file, segments->folder->descriptor, 0};
    worker_submit(&segments->syncer, sync);
}

static void note_file(void *context, const char *path, const struct stat *status)
{
    struct segments *segments = context;
    struct segment_file file = {.size = status->st_size};
    if (!S_ISREG(status->st_mode) || !segment_parse(basename(path), &file.name))
        return;
    /* A store that was copied has new modification times. */
    file.written_at = MIN((uint64_t)status->st_mtime, file.name.until);
    ARRAY_PUSH(&segments->files, file);
    segments->size += file.size;
    segments->last_number = MAX(segments->last_number, file.name.number);
}

void segments_open(struct segments *segments)
{
    segments->newest = -1;
    segments->sync_due_at = NO_DEADLINE;
    worker_start(&segments->syncer, run_sync);
    segments_rescan(segments);
}

static struct segment_file *last_file(const struct segments *segments)
{
    return &segments->files.items[segments->files.count - 1];
}

static void close_newest(struct segments *segments)
{
    if (segments->newest < 0)
        return;
    segments_sync(segments);
    close(segments->newest);
    segments->newest = -1;
    segments->sync_due_at = NO_DEADLINE;
}

bool segments_newest_is_damaged(const struct segments *segments)
{
    if (segments->newest < 0)
        return false;
    char name[STORE_NAME_SIZE];
    segment_name(&last_file(segments)->name, name);
    struct stat status;
    if (fstatat(segments->folder->descriptor, name, &status, 0))
        return errno == ENOENT;
    return (uint64_t)status.st_size < last_file(segments)->size;
}

void segments_rescan(struct segments *segments)
{
    close_newest(segments);
    segments->files.count = segments->size = 0;
    folder_list(segments->folder, ".", note_file, segments);
    if (segments->files.count)
        qsort(segments->files.items, segments->files.count, sizeof(struct segment_file),
              segment_compare);
}

/*
 * An empty segment takes a block of any size, so that failing writes do not open one after another.
 */
static bool newest_takes(const struct segments *segments, struct segment times, size_t size,
                         uint64_t now)
{
    if (segments->newest < 0)
        return false;
    const struct segment_file *file = last_file(segments);
    return times.from >= file->name.from && times.until <= file->name.until &&
           (!file->size || (file->size + size <= segments->size_limit &&
                            now < segments->opened_at + segments->lifetime));
}

static void remove_file(struct segments *segments, const struct segment_file *file)
{
    char name[STORE_NAME_SIZE];
    segment_name(&file->name, name);
    if (unlinkat(segments->folder->descriptor, name, 0) && errno != ENOENT)
        log_sparingly("cannot remove %s/%s: %s", segments->folder->path, name, strerror(errno));
    segments->size -= file->size;
}

static bool open_next(struct segments *segments, struct segment times, uint64_t now)
{
    bool was_empty = segments->newest >= 0 && !last_file(segments)->size;
    close_newest(segments);
    if (was_empty)
        remove_file(segments, &segments->files.items[--segments->files.count]);
    /* Someone may have removed old segments by hand, and their room is then free. */
    segments_rescan(segments);

    /* Twice as far back as needed, so that ever older samples cause only a few new segments. */
    uint64_t reach = 2 * (now - MIN(times.from, now)) + USUAL_DELAY;
    struct segment next = {
        .number = segments->last_number + 1,
        .from = now - MIN(reach, now),
        .until =
            MAX(times.until, now + segments->lifetime + CLOCK_SKEW_MAX / MICROSECONDS_PER_SECOND),
    };
    char name[STORE_NAME_SIZE];
    segment_name(&next, name);
    segments->newest = folder_create_file(segments->folder, name);
    if (segments->newest < 0)
        return false;
    append_begin(segments->newest);
    segments->last_number = next.number;
    segments->opened_at = now;
    ARRAY_PUSH(&segments->files, ((struct segment_file){next, 0, now}));
    return true;
}

int segments_append(struct segments *segments, const struct block_header *header,
                    struct bytes payload, uint64_t since)
{
    struct packed_summary summary;
    packed_summarize(payload, &summary);
    struct segment times = {0, MIN(summary.first_time, since) / MICROSECONDS_PER_SECOND,
                            summary.last_time / MICROSECONDS_PER_SECOND};
    uint64_t now = wall_time() / MICROSECONDS_PER_SECOND, size = sizeof *header + payload.size;
    if (!newest_takes(segments, times, size, now) && !open_next(segments, times, now))
        return errno;
    int error = append_block(segments->newest, header, payload);
    if (error)
        return error;
    last_file(segments)->size += size;
    last_file(segments)->written_at = now;
    segments->size += size;
    segments->sync_due_at = MIN(segments->sync_due_at, steady_time() + SYNC_INTERVAL);
    return 0;
}

void segments_note_size(struct segments *segments, uint64_t number, uint64_t size)
{
    for (size_t i = 0; i < segments->files.count; i++) {
        struct segment_file *file = &segments->files.items[i];
        if (file->name.number == number) {
            segments->size += size - file->size;
            file->size = size;
        }
    }
}

void segments_remove_oldest(struct segments *segments)
{
    if (segments->files.count == 1)
        close_newest(segments);
    struct segment_file *files = segments->files.items;
    remove_file(segments, files);
    memmove(files, files + 1, --segments->files.count * sizeof *files);
}
