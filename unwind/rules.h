/* Makes the rule for an address from its module's CFI. */
#ifndef UNWIND_RULES_H
#define UNWIND_RULES_H

#include "unwind/address_space.h"
#include "unwind/cfi.h"

/* Runs the CFI of the module that holds `address`. False if it has none for that address. */
bool cfi_for_address(struct address_space *space, struct cfi *cfi, uintptr_t address);

/* The rule for the row that cfi_run has found. */
union rule rule_from_row(const struct cfi *cfi);

/*
 * Afterwards the rule holds from `cfi->row_start` to `cfi->row_end`, except for its
 * `is_return_site`, which holds only at `address`.
 */
union rule rule_from_module(struct address_space *space, struct cfi *cfi, uintptr_t address);

#endif
