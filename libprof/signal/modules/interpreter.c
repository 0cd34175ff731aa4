#include "libprof/signal/modules/interpreter.h"

#include "libprof/signal/os/kernel.h"

struct interpreter *_Atomic own_interpreter;
bool interpreter_is_ignored;

void interpreter_notice(const struct image *image)
{
    struct python python;
    if (own_interpreter || interpreter_is_ignored || !python_find(image, &python))
        return;
    long memory = kernel_map(NULL, sizeof(struct interpreter), PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory < 0)
        return;
    /* With huge pages, the first touch would cost 2 MiB of memory. */
    KERNEL(madvise, memory, sizeof(struct interpreter), MADV_NOHUGEPAGE);
    struct interpreter *found = (struct interpreter *)memory, *none = NULL;
    found->python = python;
    if (!atomic_compare_exchange_strong(&own_interpreter, &none, found))
        KERNEL(munmap, memory, sizeof(struct interpreter));
}
