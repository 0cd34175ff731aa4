/*
 * What the library keeps for each thread, and the table of it. All of it is signal-safe.
 *
 * A slot is never unmapped: when its thread ends it goes to the next one, ring and all. Its lock
 * is held with every signal blocked.
 */
#ifndef LIBPROF_SIGNAL_THREADS_THREAD_H
#define LIBPROF_SIGNAL_THREADS_THREAD_H

#include "format/anchor.h"
#include "libprof/signal/clocks/cpu_clock.h"
#include "libprof/signal/clocks/wall_clock.h"
#include "libprof/signal/os/lock.h"
#include "libprof/signal/output/outbox.h"
#include "libprof/signal/output/sharing.h"

#define THREAD_COUNT_MAX RINGS_MAX

/* Roomy, because a handler of the program's runs here when it cannot be moved to its own stack. */
#define SIGNAL_STACK_SIZE (256u << 10)

/* What the program believes of the thread's signals. Only the thread itself changes this. */
struct program_view {
    _Atomic bool spared; /* see program/mask.h */
    stack_t stack;       /* the program's signal stack, while the kernel has ours */
};

/* The call that one of our wrappers is waiting in. See wrap/wait.h. */
struct wrapped_call {
    const char *volatile name;                   /* NULL if there is none */
    const sigset_t *volatile mask;               /* the temporary mask of ppoll or its kin */
    const sigset_t *const *volatile mask_holder; /* where the wrapper's own frame has that */
    _Atomic uint32_t interruptions;              /* calls that our clocks have ended with EINTR */
    _Atomic uint32_t handlers;                   /* handlers of the program's that have begun */
};

enum parking {
    NOT_PARKED,
    PARKED_BY_SIGNAL,
    PARKED_IN_WRAPPER, /* in a call that no signal may interrupt, which announces its end */
};

/* See waiting.h. Times are monotonic nanoseconds. */
struct waiting {
    _Atomic enum parking parking;
    int64_t since;          /* 0 unless the thread was last seen waiting */
    int64_t seen_parked_at; /* 0 before the sentinel's first look */
    int64_t cpu_time;       /* at the last signal; while parked, at the last look */
    uint64_t sleeps;        /* voluntary context switches, at the last signal */
};

/* When to ask the kernel for the thread's name again. */
struct naming {
    bool by_program; /* then the kernel's name is not used */
    uint32_t renamings_seen;
    int64_t due_at;
    int64_t lifetime;
};

/* Keeps a stack that is costly to walk from starving the program. In nanoseconds. */
struct pacing {
    int64_t walk_times[2]; /* of the last two walks from a signal */
    int64_t held;          /* CPU time that the next sample will stand for too */
};

/*
 * The large arrays are touched only as far as they are used. The order puts what a sample uses of
 * the outbox, the small fields and the top of `walked` on one page.
 */
struct thread {
    struct unwinder unwinder;
    struct named_trace waited; /* where the thread was last seen waiting */
    struct outbox outbox;

    _Atomic bool locked;
    _Atomic pid_t tid; /* 0 while the slot has no thread */
    uint32_t index;
    _Atomic bool adopted;  /* no destructor reports its end; adopt.h's scan does */
    bool entered;          /* it took the slot itself, and so has our signal unblocked */
    uint32_t missed_scans; /* in which an adopted thread could not be signalled */

    void *(*routine)(void *); /* from pthread_create to the new thread */
    void *argument;
    uint32_t exit_rounds;
    signal_mask blocked_for_fork;
    bool in_section;
    _Atomic pid_t vfork_child_is_dormant; /* such a child shares this thread's slot */

    struct program_view view;
    struct wrapped_call call;
    struct prof_wait *monitor_wait; /* see companion.h */
    struct cpu_clock cpu;
    struct wall_clock wall;
    struct waiting waiting;
    struct pacing pacing;
    struct naming naming;
    struct identity identity;
    struct named_trace walked;
};

/* Initial-exec, since the other models may allocate on first use. */
extern __thread struct thread *current_thread __attribute__((tls_model("initial-exec")));

/* For the anchor: the table of slots, and how much of it has been used. */
extern const struct anchor_column thread_slot_column;
extern _Atomic uint32_t thread_slot_limit;

/* An unlocked slot with no thread yet. NULL if there is none. */
struct thread *thread_claim(void);

/* Gives back a slot that never had a thread. */
void thread_unclaim(struct thread *thread);

/* Makes this the caller's own slot. */
void thread_make_current(struct thread *thread);

/* Gives up a locked slot whose clocks have stopped. The caller still unlocks it. */
void thread_release(struct thread *thread);

/* The thread pointer that the thread of this slot had from libc, or 0 if it is not yet known. */
uintptr_t thread_pointer_of(uint32_t index);

/* Whether some slot has this one. Thread-local storage must not be touched through any other. */
bool thread_pointer_is_known(uintptr_t pointer);

/* The caller's slot or NULL, for code that may run after a runtime has taken the thread pointer. */
struct thread *thread_here(void);

#define FOR_EACH_SLOT(name)                                                                        \
    for (struct thread * (name) = thread_from(0); (name); (name) = thread_from((name)->index + 1))

/* The first slot at or after `index`, or NULL. */
struct thread *thread_from(uint32_t index);

/* Calls `action` on each slot, with its lock, unless that cannot be had by `deadline`. */
void threads_visit(void (*action)(struct thread *), int64_t deadline);

/* In the child of a fork, where only the caller's slot, if it has one, lives on. */
void threads_forget_others(void);

static inline stack_t thread_signal_stack(struct thread *thread)
{
    return (stack_t){.ss_sp = (uint8_t *)thread - SIGNAL_STACK_SIZE, .ss_size = SIGNAL_STACK_SIZE};
}

static inline struct timer_target thread_target(const struct thread *thread)
{
    return (struct timer_target){thread->tid, thread->index};
}

#endif
