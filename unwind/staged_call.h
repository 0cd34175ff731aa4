/*
 * After a fault, Mono stages a call: it enters its exception handler as if the faulting instruction
 * had called it, but with a lower stack pointer. On Arm it only jumps there, so the link
 * register holds whatever it did at the fault.
 */
#ifndef UNWIND_STAGED_CALL_H
#define UNWIND_STAGED_CALL_H

#include "unwind/walker.h"

/* If the current frame is the one that faulted, corrects its registers and returns true. */
bool staged_call_undo(struct walk *walk, bool has_bad_caller);

#endif
