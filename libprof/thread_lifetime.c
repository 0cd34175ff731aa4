#include "libprof/thread_lifetime.h"

#include "libprof/lifetime.h"
#include "libprof/prof.h"
#include "libprof/wrap/masks.h"
#include "libprof/wrap/next.h"
#include "libprof/wrap/signal_stack.h"

#include <pthread.h>
#include <threads.h>

/* Its destructor runs however a thread ends. Without it, ends are found by looking. */
static pthread_key_t exit_key;
static bool have_exit_key;

static void leave(void *slot)
{
    struct thread *self = slot;
    /* Each round gives the program's own destructors another turn, and those are sampled too. */
    if (++self->exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(exit_key, self);
        return;
    }
    if (self->tid != KERNEL(gettid))
        return;
    BEGIN_SECTION;
    section.mask = mask_as_wished(section.mask);
    signal_stack_take_back(self);
    lock(&self->locked);
    current_thread = NULL;
    thread_stop_clocks(self);
    thread_release(self);
    unlock(&self->locked);
}

void threads_init(void)
{
    have_exit_key = pthread_key_create(&exit_key, leave) == 0;
}

static void occupy(struct thread *slot, bool newborn)
{
    BEGIN_SECTION;
    if (current_thread) {
        /* A handler has adopted this thread meanwhile. */
        current_thread->wish = slot->wish;
        thread_unclaim(slot);
        return;
    }
    section.mask = mask_take_over(current_thread = slot, section.mask);
    signal_stack_lend(slot, newborn);
    lock(&slot->locked);
    slot->tid = KERNEL(gettid);
    slot->entered = true;
    /* One that registers itself may be doing so from its last destructor. */
    slot->adopted = !newborn || !have_exit_key;
    thread_start_clocks(slot, newborn);
    unlock(&slot->locked);
}

static void enter(struct thread *slot, bool newborn)
{
    occupy(slot, newborn);
    current_thread->exit_rounds = 0;
    if (have_exit_key && pthread_setspecific(exit_key, current_thread))
        current_thread->adopted = true;
}

struct thread *thread_self(void)
{
    if (current_thread)
        return current_thread;
    int saved_errno = errno;
    struct thread *slot = in_own_process() ? thread_claim() : NULL;
    if (slot) {
        slot->wish = (struct mask_wish){0};
        enter(slot, false);
    }
    errno = saved_errno;
    return current_thread;
}

int prof_thread_register(void)
{
    struct thread *self = thread_self();
    if (!self)
        return -ENOMEM;
    /* It may have been given its slot before the signal was borrowed. */
    BEGIN_SECTION;
    if (!in_own_process())
        return -ESRCH;
    section.mask = mask_take_over(self, section.mask);
    lock(&self->locked);
    thread_start_clocks(self, false);
    unlock(&self->locked);
    return 0;
}

/* The last call is a jump, so that no frame of ours lies under the thread's. */
static void *run_thread(void *claimed)
{
    struct thread *slot = claimed;
    void *(*routine)(void *) = slot->routine;
    void *argument = slot->argument;
    enter(slot, true);
    return routine(argument);
}

/* The slot for a thread that is about to start; or NULL, and it starts without us. */
static struct thread *prepare_slot(void *(*routine)(void *), void *argument)
{
    /* Another library's constructor may start threads before ours has run. */
    library_init();
    if (!in_own_process())
        return NULL;
    int saved_errno = errno;
    struct thread *slot = thread_claim();
    errno = saved_errno;
    if (!slot) {
        run_count(COUNTER_THREADS_WITHOUT_CLOCK, 1);
        return NULL;
    }
    slot->routine = routine;
    slot->argument = argument;
    slot->wish = current_thread ? current_thread->wish : (struct mask_wish){0};
    return slot;
}

WRAPPER(int, pthread_create, pthread_t *id, const pthread_attr_t *attributes,
        void *(*routine)(void *), void *argument)
{
    struct thread *slot = prepare_slot(routine, argument);
    int error =
        NEXT(pthread_create)(id, attributes, slot ? run_thread : routine, slot ? slot : argument);
    if (error && slot)
        thread_unclaim(slot);
    return error;
}

/* The two kinds of routine differ only in their result, which lies in the same register. */
WRAPPER(int, thrd_create, thrd_t *id, thrd_start_t routine, void *argument)
{
    struct thread *slot = prepare_slot((void *)routine, argument);
    if (!slot)
        return NEXT(thrd_create)(id, routine, argument);
    int result = NEXT(thrd_create)(id, (void *)run_thread, slot);
    if (result != thrd_success)
        thread_unclaim(slot);
    return result;
}

void threads_after_fork(void)
{
    threads_forget_others();
    struct thread *self = current_thread;
    if (!self)
        return;
    /* Timers, perf events and rings are not inherited. */
    self->cpu = (struct cpu_clock){0};
    self->wall = (struct wall_clock){0};
    sample_forget_ring(self, false);
    self->tid = sampler.pid;
    self->identity.id = 0;
    unlock(&self->locked);
}
