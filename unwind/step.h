/* Moves a walk's registers from one frame to its caller. */
#ifndef UNWIND_STEP_H
#define UNWIND_STEP_H

#include "unwind/walker.h"

#define WALK_GOES_ON WALK_END_COUNT

/* `rule` is that of `address`. With `keeps_all_registers` the full CFI is run instead. */
enum walk_end step_to_caller(struct walker *walker, uintptr_t address, union rule rule,
                             bool keeps_all_registers);

#endif
