/* Gives each new thread its slot before it runs, and notices a change of name. */
#include "libprof/lifetime.h"
#include "libprof/next.h"
#include "libprof/signal/threads/sample.h"
#include "libprof/thread_lifetime.h"

#include <pthread.h>
#include <threads.h>

static struct thread *prepare(void *(*routine)(void *), void *argument)
{
    /* Another library's constructor may start threads before ours has run. */
    library_init();
    return thread_prepare(routine, argument);
}

WRAPPER(int, pthread_create, pthread_t *id, const pthread_attr_t *attributes,
        void *(*routine)(void *), void *argument)
{
    struct thread *slot = prepare(routine, argument);
    if (!slot)
        return NEXT(pthread_create)(id, attributes, routine, argument);
    int error = NEXT(pthread_create)(id, attributes, thread_run, slot);
    if (error)
        thread_unclaim(slot);
    return error;
}

/* The two kinds of routine differ only in their result, which lies in the same register. */
WRAPPER(int, thrd_create, thrd_t *id, thrd_start_t routine, void *argument)
{
    struct thread *slot = prepare((void *)routine, argument);
    if (!slot)
        return NEXT(thrd_create)(id, routine, argument);
    int result = NEXT(thrd_create)(id, (void *)thread_run, slot);
    if (result != thrd_success)
        thread_unclaim(slot);
    return result;
}

WRAPPER(int, pthread_setname_np, pthread_t thread, const char *name)
{
    int result = NEXT(pthread_setname_np)(thread, name);
    sample_note_renaming();
    return result;
}
