/*
 * After a fault, Mono stages a call: it enters its exception handler as if the faulting instruction
 * had called it, but with a lower stack pointer. Only its way on x86-64 is known.
 */
#ifndef UNWIND_STAGED_CALL_H
#define UNWIND_STAGED_CALL_H

#include "unwind/walker.h"

/* If the current frame is the one that faulted, corrects the stack pointer and returns true. */
bool staged_call_undo(struct walk *walk, bool has_bad_caller);

#endif
