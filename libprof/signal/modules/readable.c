#include "libprof/signal/modules/readable.h"

#include "libprof/signal/os/kernel.h"

#include <linux/futex.h>

#define NO_SUCH_OPERATION (-1)

/*
 * rt_sigprocmask copies the new mask in before it looks at the operation, so with a bad one it
 * changes nothing and still tells EFAULT from EINVAL. No sandbox forbids it. valgrind prints a
 * warning for either, so under valgrind the probe is a futex requeue that wakes and moves nobody.
 */
static bool page_is_readable(uintptr_t page)
{
    if (!valgrind_is_running())
        return KERNEL(rt_sigprocmask, NO_SUCH_OPERATION, page, NULL, sizeof(signal_mask)) ==
               -EINVAL;
    long result = KERNEL(futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, page, 0);
    return result == 0 || result == -EAGAIN;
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

bool readable_extend(struct view *known, uintptr_t address, size_t size)
{
    if (!memory_is_readable(address, size))
        return false;
    uintptr_t start = address & -PAGE_BYTES, end = (address + size + PAGE_BYTES - 1) & -PAGE_BYTES;
    if (start <= known->start + known->size && end >= known->start) {
        end = LARGER(end, known->start + known->size);
        start = SMALLER(start, known->start);
    }
    *known = view_in_place(start, end - start);
    return true;
}
