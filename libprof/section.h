/*
 * How code outside a handler works on the sampler's state. It blocks every signal first. So the
 * holder of a lock is never suspended by a collector's signal, nor re-entered from a handler of the
 * program's; and since it takes no lock but ours, a wait for it is always short.
 */
#ifndef LIBPROF_SECTION_H
#define LIBPROF_SECTION_H

#include "libprof/signal/thread.h"

struct section {
    signal_mask mask; /* the thread's real mask, to be restored; it may be edited */
    int saved_errno;
};

/* Declares `section`, which lasts to the end of the block and leaves errno as it was. */
#define BEGIN_SECTION                                                                              \
    __attribute__((cleanup(section_end), unused)) struct section section = section_begin()

struct section section_begin(void);
void section_end(const struct section *section);

#define NO_DEADLINE INT64_MAX

/* Waits for a lock, inside a section. False if the monotonic clock passes `deadline` first. */
bool lock_by(_Atomic bool *lock, int64_t deadline);

static inline void lock(_Atomic bool *wanted)
{
    lock_by(wanted, NO_DEADLINE);
}

/* Makes our state this process's own. */
void own_process_claim(void);

/* False in a child of vfork or of a bare clone, which must leave our state alone. */
bool in_own_process(void);

#endif
