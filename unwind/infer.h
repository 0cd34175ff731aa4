/* Makes a frame's rule from its machine code. A rule's kind is RULE_NONE if no path was found. */
#ifndef UNWIND_INFER_H
#define UNWIND_INFER_H

#include "unwind/emulator.h"

/* How many instructions a search for a path may read. */
#define INFER_BUDGET 4096

/*
 * From what the code does between `pc` and its return. RULE_STOP if it switches stacks.
 * `allows_overrun` accepts a path that makes calls without a frame, which is rare outside
 * hand-written code.
 */
union rule infer_from_return(struct emulator *emulator, uintptr_t pc, uint32_t budget,
                             bool allows_overrun);

/* As if the jump through a register that the code leads to, with no call, were a tail call. */
union rule infer_from_tail_call(struct emulator *emulator, uintptr_t pc);

/*
 * From what the function did between its `entry` and the goal, as a RULE_SP. RULE_STOP if the size
 * of the frame is not fixed.
 */
union rule infer_from_entry(struct emulator *emulator, uintptr_t entry, struct goal goal);

#endif
