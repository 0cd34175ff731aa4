/*
 * What the library keeps for each thread, and the table of it. All of it is signal-safe.
 *
 * A slot is never unmapped: when its thread ends it goes to the next one, ring and all. Its lock
 * is held with every signal blocked, and a handler only ever tries it.
 */
#ifndef LIBPROF_SIGNAL_THREAD_H
#define LIBPROF_SIGNAL_THREAD_H

#include "libprof/signal/borrow.h"
#include "libprof/signal/cpu_clock.h"
#include "libprof/signal/flush.h"
#include "libprof/signal/ring.h"
#include "libprof/signal/sample.h"
#include "libprof/signal/sampler.h"
#include "libprof/signal/stack/unwind.h"
#include "libprof/signal/wall_clock.h"

/* A slot can take four mappings, and this leaves the program half of the kernel's usual 65530. */
#define THREAD_COUNT_MAX 8192

/* Roomy, because the program's own SA_ONSTACK handlers run here too. */
#define SIGNAL_STACK_SIZE (256u << 10)

struct thread {
    _Atomic bool locked;
    _Atomic pid_t tid; /* 0 while the slot has no thread */
    uint32_t index;
    _Atomic bool adopted;  /* found in /proc, so its end is not announced */
    bool entered;          /* it took the slot itself, and so has our signal unblocked */
    uint32_t missed_scans; /* in which an adopted thread could not be signalled */

    void *(*routine)(void *); /* from pthread_create to the new thread */
    void *argument;
    uint32_t exit_rounds;

    struct mask_wish wish;
    signal_mask blocked_for_fork;
    stack_t program_stack; /* what the program believes, while our signal stack stands in */

    int64_t walk_times[2]; /* of the last two walks from a signal, in nanoseconds */

    struct cpu_clock cpu;
    struct wall_clock wall;
    struct ring ring;
    struct outbox outbox;
    struct identity identity;
    struct unwinder unwinder;
    /* The large ones come last, and are touched only as far as they are used. */
    struct batch batch;
    struct stack_trace trace;
};

/* Initial-exec, since the other models may allocate on first use. */
extern __thread struct thread *current_thread __attribute__((tls_model("initial-exec")));

/* An unlocked slot with no thread yet. NULL if there is none. */
struct thread *thread_claim(void);

/* Gives back a slot that never had a thread. */
void thread_unclaim(struct thread *thread);

/* Gives up a locked slot whose clocks have stopped. The caller still unlocks it. */
void thread_release(struct thread *thread);

#define FOR_EACH_SLOT(name)                                                                        \
    for (struct thread * (name) = thread_from(0); (name); (name) = thread_from((name)->index + 1))

/* The first slot at or after `index`, or NULL. */
struct thread *thread_from(uint32_t index);

/* In the child of a fork, where only the caller's slot, if it has one, lives on. */
void threads_forget_others(void);

/* These need the lock. Starting does nothing while sampling is off. */
void thread_start_clocks(struct thread *thread, bool newborn);
void thread_stop_clocks(struct thread *thread);

stack_t thread_signal_stack(struct thread *thread);

/* Whether a signal stack of the program's is missing, or too small for our handler. */
bool signal_stack_unfit(const stack_t *stack);

static inline bool try_lock(_Atomic bool *lock)
{
    /* Sequentially consistent: stopping clears `running` and then takes each thread's lock. */
    return !atomic_exchange(lock, true);
}

static inline void unlock(_Atomic bool *lock)
{
    /* Pairs with the exchange in try_lock. */
    atomic_store_explicit(lock, false, memory_order_release);
}

#endif
