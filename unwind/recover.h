/* Finds a frame's caller where the usual rules are missing, cannot be applied, or are wrong. */
#ifndef UNWIND_RECOVER_H
#define UNWIND_RECOVER_H

#include "unwind/walker.h"

/* For code with no unwind information. With `is_thorough`, it recovers every register it can. */
enum walk_end recover_without_rule(struct walker *walker, struct code_site site, bool is_thorough);

/* For a RULE_FP in a walk that began without the frame pointer, as that of a waiting thread does.
 */
enum walk_end recover_without_frame_pointer(struct walker *walker, struct code_site site,
                                            uintptr_t address);

/*
 * For a rule that gave a caller that cannot be one. Either the rule is wrong, or this frame is a
 * coroutine's root.
 */
enum walk_end recover_from_bad_caller(struct walker *walker, struct code_site site);

#endif
