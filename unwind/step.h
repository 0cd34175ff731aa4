/* Moves a walk's registers from one frame to its caller. A step that fails leaves them alone. */
#ifndef UNWIND_STEP_H
#define UNWIND_STEP_H

#include "unwind/cfi_expression.h"
#include "unwind/walker.h"

#define WALK_GOES_ON WALK_END_COUNT

/* To registers that have been worked out, if `status` says that they could be. */
enum walk_end step_to(struct walk *walk, enum cfi_status status, const struct registers *caller);

/* By a RULE_SP or a RULE_FP. */
enum walk_end step_by_rule(struct walk *walk, union rule rule);

/* By the row in `walker->cfi`. */
enum walk_end step_by_cfi(struct walker *walker);

/* From a signal trampoline that has no CFI, by the layout of the kernel's frame. */
enum walk_end step_over_signal(struct walker *walker);

/* By the path to a return that `walker->emulator` has followed. */
enum walk_end step_by_emulation(struct walker *walker);

#endif
