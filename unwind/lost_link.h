/* The kernel shows no link register for a waiting thread, and on Arm a leaf has its caller there.
 */
#ifndef UNWIND_LOST_LINK_H
#define UNWIND_LOST_LINK_H

#include "unwind/walk.h"

/*
 * Like walk_stack, but if the walk ends in the leaf for want of that register, its value is sought
 * on the stack. Gives the value that was used, or 0. Where the caller has several calls of the
 * leaf, it may follow another of them.
 */
uintptr_t walk_stack_finding_link(struct walker *walker, const struct walk_request *request,
                                  struct stack_trace *trace);

#endif
