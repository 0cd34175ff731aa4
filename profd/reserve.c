#include "profd/reserve.h"

#include "common/array.h"
#include "profd/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define PAGE            4096
#define RESERVE_SIZE    (256u << 10) /* holds the gap records of about a thousand processes */
#define FREE_SPACE_PART 4            /* it takes at most a quarter of what is free */
#define REFILL_INTERVAL (10 * MICROSECONDS_PER_SECOND)

struct reserve reserve_new(const char *path)
{
    int flags = O_TMPFILE | O_WRONLY | O_EXCL | O_CLOEXEC;
    struct reserve reserve = {.file = open(path, flags, 0600)};
    if (reserve.file < 0 && errno == ENOTDIR) {
        char *copy = allocated(strdup(path));
        reserve.file = open(dirname(copy), flags, 0600);
        free(copy);
    }
    reserve_refill(&reserve);
    return reserve;
}

void reserve_refill(struct reserve *reserve)
{
    if (reserve->file < 0 || reserve->size == RESERVE_SIZE || steady_time() < reserve->refill_at)
        return;
    reserve->refill_at = steady_time() + REFILL_INTERVAL;
    struct statvfs disk;
    if (fstatvfs(reserve->file, &disk))
        return;
    uint64_t spare = (reserve->size + disk.f_bavail * disk.f_frsize) / FREE_SPACE_PART;
    uint64_t size = MIN(RESERVE_SIZE, spare / PAGE * PAGE);
    if (size > reserve->size && !fallocate(reserve->file, 0, 0, size)) {
        reserve->size = size;
        reserve->kept_to_the_end = size / 2;
    }
}

bool reserve_release(struct reserve *reserve, bool at_the_end)
{
    if (reserve->size < PAGE + (at_the_end ? 0 : reserve->kept_to_the_end))
        return false;
    reserve->size -= PAGE;
    return !ftruncate(reserve->file, reserve->size);
}
