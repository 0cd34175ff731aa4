#include "libprof/signal/os/descriptor.h"

#include "libprof/signal/os/kernel.h"
#include "libprof/signal/os/machine.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* Near the usual limit. Much higher, and the kernel's table, which fork copies, would be large. */
#define NUMBERS_END      1024
#define NUMBERS_RESERVED 8
#define SOFT_LIMIT_MAX   4096

void descriptor_observe(struct descriptor *descriptor, int number)
{
    struct stat status = {0};
    bool held = KERNEL(fstat, number, &status) == 0;
    *descriptor = (struct descriptor){held, number, status.st_dev, status.st_ino};
}

/*
 * Above the program's soft limit, a descriptor is beyond the loops that close or list them all, and
 * takes none of the program's numbers. The limit is raised for a moment to put it there, and only
 * if no other thread exists to notice.
 */
static long copy_above_limit(long opened, struct rlimit limit)
{
    rlim_t lowest = LARGER(limit.rlim_cur, NUMBERS_END);
    struct rlimit raised = {lowest + NUMBERS_RESERVED, limit.rlim_max};
    if (lowest > SOFT_LIMIT_MAX || raised.rlim_cur > limit.rlim_max ||
        !process_is_single_threaded() || KERNEL(setrlimit, RLIMIT_NOFILE, &raised))
        return -EMFILE;
    long copy = KERNEL(fcntl, opened, F_DUPFD_CLOEXEC, lowest);
    KERNEL(setrlimit, RLIMIT_NOFILE, &limit);
    return copy;
}

int descriptor_keep(struct descriptor *descriptor, long opened)
{
    descriptor->held = false;
    if (opened < 0)
        return opened;
    struct rlimit limit = {NUMBERS_END, NUMBERS_END};
    KERNEL(getrlimit, RLIMIT_NOFILE, &limit);
    long lowest = (long)SMALLER(limit.rlim_cur, NUMBERS_END) - NUMBERS_RESERVED;
    long moved = copy_above_limit(opened, limit);
    if (moved < 0)
        moved = KERNEL(fcntl, opened, F_DUPFD_CLOEXEC, LARGER(lowest, STDERR_FILENO + 1));
    KERNEL(close, opened);
    if (moved < 0)
        return moved;
    descriptor_observe(descriptor, moved);
    return 0;
}

bool descriptor_intact(const struct descriptor *descriptor)
{
    if (!descriptor->held)
        return false;
    struct descriptor now;
    descriptor_observe(&now, descriptor->number);
    return now.held && now.device == descriptor->device && now.inode == descriptor->inode;
}

void descriptor_close(struct descriptor *descriptor)
{
    if (descriptor_intact(descriptor))
        KERNEL(close, descriptor->number);
    descriptor->held = false;
}

long descriptor_write(const struct descriptor *descriptor, const struct iovec *parts, int count)
{
    signal_mask before = mask_change(SIG_BLOCK, ALL_SIGNALS);
    signal_mask pending = 0;
    KERNEL(rt_sigpending, &pending, sizeof pending);
    long written = KERNEL(writev, descriptor->number, parts, count);
    if (written == -EPIPE || written == -EFBIG)
        signal_take(signal_bit(written == -EPIPE ? SIGPIPE : SIGXFSZ) & ~pending, NULL);
    mask_change(SIG_SETMASK, before);
    return written;
}
