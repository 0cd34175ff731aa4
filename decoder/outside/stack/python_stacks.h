/* Python's frames, for a thread that waits. A running one has moved on before it can be read. */
#ifndef DECODER_OUTSIDE_STACK_PYTHON_STACKS_H
#define DECODER_OUTSIDE_STACK_PYTHON_STACKS_H

#include "decoder/outside/stack/remote_space.h"
#include "decoder/outside/target/processes.h"

/* The process's interpreter, or NULL. */
const struct python *python_in(struct process *process);

/* Adds them to the trace of the walk that `space` has just made. */
void python_stack_add(struct remote_space *space, struct thread *thread, struct stack_trace *trace);

#endif
