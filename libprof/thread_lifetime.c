#include "libprof/thread_lifetime.h"

#include "libprof/prof.h"
#include "libprof/sampling_signal.h"
#include "libprof/signal/program/signal_stack.h"
#include "libprof/signal/threads/adopt.h"
#include "libprof/signal/threads/thread_clocks.h"
#include "libprof/signal/threads/waiting.h"

#include <pthread.h>

/* Its destructor runs however a thread ends. Without it, the scan of adopt.h finds ended threads.
 */
static pthread_key_t exit_key;
static bool have_exit_key;

static bool vacate(struct thread *self)
{
    ENTER_SECTION(false);
    section.mask = mask_as_seen(self, section.mask);
    signal_stack_take_back(self);
    lock(&self->locked);
    current_thread = NULL;
    thread_stop_clocks(self);
    thread_release(self);
    unlock(&self->locked);
    return true;
}

static void leave(void *slot)
{
    struct thread *self = slot;
    /* Each round gives the program's own destructors another turn, and those are sampled too. */
    if (++self->exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(exit_key, self);
    else if (!vacate(self))
        self->adopted = true;
}

void threads_init(void)
{
    have_exit_key = pthread_key_create(&exit_key, leave) == 0;
}

/* False if the slot was not used. */
static bool occupy(struct thread *slot, bool newborn)
{
    ENTER_SECTION(false);
    if (current_thread) {
        /* A handler has adopted this thread meanwhile. */
        current_thread->view.spared = slot->view.spared;
        return false;
    }
    thread_make_current(slot);
    sampling_signal_enter(&section);
    signal_stack_lend(slot);
    lock(&slot->locked);
    slot->tid = KERNEL(gettid);
    slot->entered = true;
    /* A thread that registers itself may be past its destructors, so the scan watches for its end.
     */
    slot->adopted = !newborn || !have_exit_key;
    thread_start_clocks(slot, newborn);
    unlock(&slot->locked);
    return true;
}

static void enter(struct thread *slot, bool newborn)
{
    if (!occupy(slot, newborn))
        thread_unclaim(slot);
    struct thread *self = current_thread;
    if (!self)
        return;
    self->exit_rounds = 0;
    if (have_exit_key && pthread_setspecific(exit_key, self))
        self->adopted = true;
}

static struct thread *claim_slot(void)
{
    ENTER_SECTION(NULL);
    return thread_claim();
}

struct thread *thread_self(void)
{
    if (current_thread)
        return current_thread;
    int saved_errno = errno;
    struct thread *slot = claim_slot();
    if (slot)
        enter(slot, false);
    errno = saved_errno;
    return current_thread;
}

int prof_thread_register(void)
{
    struct thread *self = thread_self();
    ENTER_SECTION(is_dormant() ? 0 : -ESRCH);
    if (!self)
        return -ENOMEM;
    /* It may have been given its slot before we took a signal. */
    sampling_signal_enter(&section);
    lock(&self->locked);
    thread_start_clocks(self, false);
    unlock(&self->locked);
    return 0;
}

/* The last call is a jump, so that no frame of ours lies under the thread's. */
void *thread_run(void *prepared)
{
    struct thread *slot = prepared;
    void *(*routine)(void *) = slot->routine;
    void *argument = slot->argument;
    enter(slot, true);
    return routine(argument);
}

struct thread *thread_prepare(void *(*routine)(void *), void *argument)
{
    ENTER_SECTION(NULL);
    struct thread *slot = thread_claim();
    if (!slot) {
        run_count(COUNTER_THREADS_WITHOUT_CLOCK, 1);
        return NULL;
    }
    slot->routine = routine;
    slot->argument = argument;
    slot->view.spared = current_thread && current_thread->view.spared;
    return slot;
}

void threads_after_fork(void)
{
    adopt_after_fork();
    waiting_forget_sentinel();
    threads_forget_others();
    struct thread *self = current_thread;
    if (!self)
        return;
    /* Timers, perf events and rings are not inherited. */
    self->cpu = (struct cpu_clock){0};
    self->wall = (struct wall_clock){0};
    self->waiting = (struct waiting){0};
    self->pacing.held = 0;
    outbox_clear(&self->outbox, false);
    self->tid = KERNEL(gettid);
    self->identity.id = 0;
    unlock(&self->locked);
}
