/*
 * Searches the stack for the current frame's return address. The stack also holds stale return
 * addresses, so a word is believed only if the call before it can be shown to have entered this
 * function.
 */
#ifndef UNWIND_STACK_SEARCH_H
#define UNWIND_STACK_SEARCH_H

#include "unwind/walker.h"

/*
 * For a function whose entry is not known. The code from the call's target to the pc must build a
 * frame of just that size. RULE_NONE if there is no such word, and RULE_STOP if the stack ran out.
 */
union rule search_by_frame_size(struct walker *walker);

/*
 * For a frame of varying size, whose function starts at `entry`. Gives WALK_GOES_ON if exactly one
 * word on the stack is the return address of a call to it. `slot` is then that word's distance from
 * the stack pointer.
 */
enum walk_end search_by_entry(struct walker *walker, uintptr_t entry, int32_t *slot);

/*
 * For a leaf, which starts somewhere in `entries`, when the link register is not known. Finds the
 * return address that the leaf's caller saved: the call before it must enter a function that saves
 * its return address just there, and calls the leaf. Gives where that last call returns to, or 0.
 */
uintptr_t search_for_link(struct walker *walker, struct address_range entries);

/*
 * For a small function that has switched stacks and left the frame pointer on the old one, as Go's
 * systemstack and asmcgocall do.
 */
bool search_other_stack(struct walker *walker, struct registers *caller);

/* Whether the frame at this return address has no caller: its code stops if it is returned to. */
bool is_root_site(struct walker *walker, uintptr_t return_address);

#endif
