/*
 * Go runs its collector, its clock and all C code on a thread's system stack, while the callers
 * wait on the goroutine's. These find the way from the one to the other.
 */
#ifndef DECODER_OUTSIDE_GO_STACKS_H
#define DECODER_OUTSIDE_GO_STACKS_H

#include "decoder/outside/kernel/perf_events.h"
#include "decoder/outside/stack/remote_space.h"

/* The Go function at this address of the process, with its bounds as the process has them. */
bool go_function_at(const struct modules *modules, uintptr_t address, struct go_function *function);

/* If `registers` are those of a function that switched stacks, makes them its caller's. */
bool go_leave_system_stack(struct remote_space *space, struct registers *registers);

/*
 * Finishes a walk that ended in Go code, at `registers`, from the frame pointers that the kernel
 * followed when it took the sample. False, with the trace as it was, if they do not reach a root.
 */
bool go_finish_from_chain(struct remote_space *space, const struct perf_sample *sample,
                          const struct registers *registers, struct stack_trace *trace);

#endif
