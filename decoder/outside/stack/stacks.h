/* Walks the stack of a running thread from the kernel's copy, and of a waiting one in place. */
#ifndef DECODER_OUTSIDE_STACKS_H
#define DECODER_OUTSIDE_STACKS_H

#include "decoder/outside/kernel/perf_events.h"
#include "decoder/outside/stack/remote_space.h"
#include "decoder/outside/target/processes.h"

/*
 * The frames of a trace that were not in the copy. They are kept only if watched_pages_confirm
 * later returns true.
 */
struct unconfirmed {
    uint32_t depth;             /* of the frames before them */
    struct address_range slots; /* of their return addresses; empty if there are none */
};

/* `time` is the sample's. `now` is that of the drain, which is no earlier. */
struct unconfirmed stack_of_sample(struct remote_space *space, struct thread *thread,
                                   const struct perf_sample *sample, int64_t time, int64_t now,
                                   struct stack_trace *trace);

void stack_of_wait(struct remote_space *space, struct thread *thread,
                   const struct registers *registers, struct stack_trace *trace);

/* The stack of the last sample that libprof took of the thread, which has a slot there. */
bool stack_from_libprof(struct remote_space *space, struct thread *thread,
                        struct stack_trace *trace);

/* Readies the main thread's stack for the kernel's copies. */
void stack_prepare(const struct process *process);

/*
 * Reads the process's modules if they are not known; or if no event tells of new code, and they
 * are older than `lifetime`. True if it did.
 */
bool stack_refresh_modules(struct remote_space *space, struct process *process, int64_t lifetime);

#endif
