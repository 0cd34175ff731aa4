/* Makes the rule for an address, from its module's CFI or from what a runtime said. Signal-safe. */
#ifndef LIBPROF_SIGNAL_RULES_H
#define LIBPROF_SIGNAL_RULES_H

#include "libprof/prof.h"
#include "libprof/signal/stack/cfi.h"
#include "libprof/signal/stack/rule_cache.h"

/* Runs the CFI of the module that holds `address`. False if it has none for that address. */
bool cfi_for_address(struct cfi *cfi, uintptr_t address);

/* Afterwards the rule holds from `cfi->row_start` to `cfi->row_end`, but for `is_return_site`. */
union rule rule_from_module(struct cfi *cfi, uintptr_t address);

union rule rule_from_runtime(const struct prof_frame_rule *given);

#endif
