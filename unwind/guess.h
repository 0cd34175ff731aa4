/* Quick evidence for code that has no unwind information: calls, and the frame pointer. */
#ifndef UNWIND_GUESS_H
#define UNWIND_GUESS_H

#include "unwind/walker.h"

/* How far code with no frame is taken to reach from its entry. */
#define LEAF_SIZE_MAX 512

enum return_site {
    SITE_UNREADABLE,
    SITE_AFTER_CALL,
    SITE_PLANTED, /* follows no call: it is junk, or was pushed, as the JVM's interpreter does */
};

enum return_site guess_return_site(struct address_space *space, uintptr_t return_address);

bool guess_is_signal_return(struct address_space *space, uintptr_t pc);

/* Where the call before `return_address` goes if it is direct, else 0. */
uintptr_t guess_callee(struct address_space *space, uintptr_t return_address);

/*
 * Guesses a rule from the frame pointer, or gives RULE_STOP if that register's value is
 * implausible. An interrupted function may not have set its frame pointer yet, or may never set it.
 * It then gets a rule based on the stack pointer.
 */
union rule guess_rule(struct walk *walk);

#endif
