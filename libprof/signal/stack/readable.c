#include "libprof/signal/stack/readable.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KERNEL_SIGSET_SIZE 8
#define NO_SUCH_OPERATION  (-1)

/*
 * rt_sigprocmask copies the new mask in before it looks at the operation, so with a bad one it
 * changes nothing and still tells EFAULT from EINVAL. No sandbox forbids it. valgrind prints a
 * warning for either, and so there a futex is compared, with nobody to wake or move.
 */
static bool page_is_readable(uintptr_t page)
{
    if (valgrind_is_running())
        return syscall(SYS_futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, page, 0) == 0 ||
               errno == EAGAIN;
    return syscall(SYS_rt_sigprocmask, NO_SUCH_OPERATION, page, NULL, KERNEL_SIGSET_SIZE) < 0 &&
           errno == EINVAL;
}

bool memory_is_readable(uintptr_t address, size_t size)
{
    if (address < PAGE_BYTES || address > INTPTR_MAX - size)
        return false;
    for (uintptr_t page = address & -PAGE_BYTES; page < address + size; page += PAGE_BYTES)
        if (!page_is_readable(page))
            return false;
    return true;
}

bool readable_extend(struct readable *known, uintptr_t address, size_t size)
{
    if (!memory_is_readable(address, size))
        return false;
    struct readable pages = {address & -PAGE_BYTES,
                             (address + size + PAGE_BYTES - 1) & -PAGE_BYTES};
    if (pages.start <= known->end && pages.end >= known->start) {
        pages.start = known->start < pages.start ? known->start : pages.start;
        pages.end = known->end > pages.end ? known->end : pages.end;
    }
    *known = pages;
    return true;
}
