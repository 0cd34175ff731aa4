/* Evidence for walking code that has no unwind information: the code itself. Signal-safe. */
#ifndef LIBPROF_SIGNAL_GUESS_H
#define LIBPROF_SIGNAL_GUESS_H

#include "libprof/signal/stack/readable.h"
#include "libprof/signal/stack/rule_cache.h"

enum return_site {
    SITE_UNREADABLE,
    SITE_AFTER_CALL,
    SITE_PLANTED, /* or no return address at all; the JVM's interpreter pushes its own */
    SITE_GOROUTINE_EXIT,
};

enum return_site guess_return_site(uintptr_t return_address);

/*
 * A rule by the frame pointer, or RULE_STOP if that cannot be one. A frame that was interrupted
 * may not have set it yet, or ever, and then gets a rule by the stack pointer.
 */
union rule guess_rule(const struct registers *registers, bool was_interrupted,
                      struct readable *stack);

#endif
