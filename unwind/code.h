/* What the bytes of machine code tell about calls and frames. */
#ifndef UNWIND_CODE_H
#define UNWIND_CODE_H

#include "format/cursor.h"

/* Whether the last instruction of `code` can be a call. */
bool code_ends_in_call(struct bytes code);

/* Where that call goes if it is direct, else 0. `return_address` is where `code` ends. */
uintptr_t code_call_target(struct bytes code, uintptr_t return_address);

/* Whether `code`, of SIGNAL_RETURN_SIZE bytes, is the trampoline that a signal handler returns to.
 */
bool code_returns_from_signal(struct bytes code);

/* Whether an instruction that points the frame pointer at a new frame may lie within `code`. */
bool code_sets_frame_pointer(struct bytes code);

/*
 * Bytes from the stack pointer to the return address, if `code` starts by building a frame or by
 * returning; else -1.
 */
int code_return_slot(struct bytes code);

#endif
