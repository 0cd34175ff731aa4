/* The frame that the kernel builds to call a signal handler. Signal-safe. */
#ifndef UNWIND_X86_64_SIGNAL_FRAME_H
#define UNWIND_X86_64_SIGNAL_FRAME_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

uintptr_t context_pc(const ucontext_t *context);

/* Whether the thread was interrupted just after a system call, or at one that will be restarted. */
bool context_is_at_system_call(const ucontext_t *context);

/*
 * Leaves the signal stack for good, and calls `handler` on a copy of the signal's frame where the
 * kernel would have built it without one. `before` runs first, once the copy is safe.
 */
_Noreturn void signal_frame_move(siginfo_t *info, ucontext_t *context, void *handler,
                                 void (*before)(void *), void *argument);

/* Whether a handler that returns to this address was called by the kernel itself. */
bool signal_frame_returns_to(const ucontext_t *context, const void *address);

#endif
