#include "libprof/jit/reclaim.h"

/*
 * Garbage is safe once each of the two reader counts has been seen at zero since it was retired.
 * New readers are steered to one count so that the other drains, however busy the handlers are.
 */
static struct jit_garbage *fresh;   /* has seen neither at zero */
static struct jit_garbage *waiting; /* has seen one */

void jit_retire(struct jit_garbage *garbage, void (*release)(void *allocation))
{
    *garbage = (struct jit_garbage){fresh, release};
    fresh = garbage;
}

void jit_reclaim(void)
{
    while (fresh || waiting) {
        /* Sequentially consistent: pairs with jit_read_begin and jit_read_end. */
        unsigned next_epoch = atomic_load(&jit_index.epoch) + 1;
        if (atomic_load(&jit_index.readers[next_epoch % 2]) != 0)
            return;
        atomic_store(&jit_index.epoch, next_epoch);

        struct jit_garbage *safe = waiting;
        waiting = fresh;
        fresh = NULL;
        for (struct jit_garbage *next; safe; safe = next) {
            next = safe->next;
            safe->release(safe);
        }
    }
}

void jit_reclaim_after_fork(bool writer_was_active)
{
    atomic_store(&jit_index.readers[0], 0);
    atomic_store(&jit_index.readers[1], 0);
    if (writer_was_active)
        fresh = waiting = NULL;
}
