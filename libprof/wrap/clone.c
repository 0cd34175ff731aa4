/* A process that is made by clone runs no handlers of fork, so libprof can only say that it began.
 */
#include "libprof/next.h"
#include "libprof/prof.h"
#include "libprof/signal/run/run.h"
#include "libprof/signal/run/state.h"
#include "libprof/wrap/by_number.h"

#include <sched.h>

void clone_foresee(unsigned long flags)
{
    /* One that shares our memory is a thread, or is about to exec. */
    if (flags & CLONE_VM || !is_sampling() ||
        run_obstacle(OBSTACLE_BARE_CLONE, &(struct obstacle_record){0}))
        return;
    run_note_obstacle(OBSTACLE_BARE_CLONE, 0);
    prof_flush(); /* the parent may only wait from now on, and take no sample that would flush */
}

/* Like libc's, it passes on the last three arguments whether or not they were given. */
WRAPPER(int, clone, int (*start)(void *), void *stack, int flags, void *argument, pid_t *parent_tid,
        void *thread_pointer, pid_t *child_tid)
{
    clone_foresee(flags);
    return NEXT(clone)(start, stack, flags, argument, parent_tid, thread_pointer, child_tid);
}
