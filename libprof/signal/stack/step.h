/* Moves a walk's registers from one frame to its caller. Signal-safe. */
#ifndef LIBPROF_SIGNAL_STEP_H
#define LIBPROF_SIGNAL_STEP_H

#include "libprof/signal/stack/rule_cache.h"
#include "libprof/signal/stack/unwind.h"

#define WALK_GOES_ON WALK_END_COUNT

/* `rule` is that of `address`. With `keeps_all_registers` it is passed over for the full CFI. */
enum walk_end step_to_caller(struct unwinder *unwinder, uintptr_t address, union rule rule,
                             bool keeps_all_registers);

#endif
