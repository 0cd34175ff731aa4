/* Applies a row of call frame information to a frame's registers, to give its caller's. */
#ifndef UNWIND_CFI_STEP_H
#define UNWIND_CFI_STEP_H

#include "unwind/cfi.h"
#include "unwind/cfi_expression.h"

/*
 * Fails if the stack pointer or the return address cannot be recovered. Any other register that
 * cannot be is marked unknown.
 */
enum cfi_status cfi_step(const struct cfi *cfi, const struct cfi_frame *frame,
                         struct registers *caller);

#endif
