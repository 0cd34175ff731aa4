/* The frame that the kernel builds to call a signal handler. Signal-safe. */
#ifndef UNWIND_SIGNAL_FRAME_H
#define UNWIND_SIGNAL_FRAME_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

uintptr_t context_pc(const ucontext_t *context);
uintptr_t context_sp(const ucontext_t *context);

/* Whether the thread was interrupted just after a system call, or at one that will be restarted. */
bool context_is_at_system_call(const ucontext_t *context);

/* Whether the signal has ended a system call with EINTR. */
bool context_is_at_eintr(const ucontext_t *context);

/* Whether the thread makes a system call as its next instruction, as after one that is restarted.
 */
bool context_is_before_system_call(const ucontext_t *context);

/* The size of a frame that lies at the top of the signal stack; 0 if it cannot be moved. */
size_t signal_frame_size(const ucontext_t *context);

/*
 * Copies that frame to just under `top`, and edits the original so that returning from the present
 * handler enters `handler` on the copy, as if the kernel had built it there.
 */
void signal_frame_move(int number, siginfo_t *info, ucontext_t *context, void *handler,
                       uintptr_t top);

/*
 * Called after the move. With a shadow stack our return would use up the kernel's entries on it, so
 * this jumps to the handler instead, and sets the context's mask if asked. Otherwise it returns.
 */
void signal_frame_enter(const ucontext_t *context, bool sets_mask);

#endif
