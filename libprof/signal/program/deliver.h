/* Runs the program's own handlers as the kernel would have, had we not been there. Signal-safe. */
#ifndef LIBPROF_SIGNAL_PROGRAM_DELIVER_H
#define LIBPROF_SIGNAL_PROGRAM_DELIVER_H

#include "libprof/signal/program/action_table.h"
#include "libprof/signal/threads/thread.h"

#include <ucontext.h>

/*
 * Installed for a handler with SA_ONSTACK, with every signal blocked. The kernel has put the frame
 * on our signal stack, and this moves it to where the program expects it.
 */
signal_handler relay_on_stack;

/* The same, installed with the program's own mask so that it need make no system call. */
signal_handler relay_while_dormant;

/* Installed for other handlers under the wall clock, so that a wait learns that one has run. */
signal_handler relay_in_place;

/* For our own signal, when it is not from our clocks. See CALLED_BY_KERNEL for `from_kernel`. */
void deliver_shared(int number, siginfo_t *info, ucontext_t *context, bool from_kernel);

/* For a signal that the program will not see. If it ended a wait, the wrapper waits again. */
void note_interruption(struct thread *self, int number, const ucontext_t *context);

/* From now on, handlers with SA_ONSTACK stay on whatever signal stack the kernel has. */
void deliver_on_kernels_stack(void);

/* Takes what our clocks have left pending off the caller's queue. Our signal must be blocked. */
void discard_pending_samples(void);

#endif
