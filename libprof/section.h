/*
 * A *section* is a critical section, in which code outside a handler works on the sampler's state
 * with every signal blocked. So the holder of a lock is never suspended by a garbage collector's
 * signal, nor re-entered from a handler of the program's; and since it takes no lock but ours, a
 * wait for it is always short.
 *
 * No section can be entered while libprof is dormant, or in a child of vfork or of a bare clone,
 * which must leave our state alone. Nor can one be entered inside another, as when we call another
 * library's wrapper of sigaction and that calls ours of sigprocmask.
 */
#ifndef LIBPROF_SECTION_H
#define LIBPROF_SECTION_H

#include "libprof/signal/os/lock.h"
#include "libprof/signal/run/state.h"

struct section {
    bool entered;
    signal_mask mask; /* the thread's real mask, to be restored; it may be edited */
    int saved_errno;
};

/*
 * Declares `section`, which lasts to the end of the block and leaves errno as it was. If it cannot
 * be entered, the function returns the argument.
 */
#define ENTER_SECTION(...)                                                                         \
    __attribute__((cleanup(section_end))) struct section section = section_begin();                \
    if (!section.entered)                                                                          \
    return __VA_ARGS__

struct section section_begin(void);
void section_end(const struct section *section);

/*
 * Inside a section: makes libprof dormant, and gives the state before. Unless that was dormant too,
 * it waits until the caller's is the only section, and the caller must end with sections_closed.
 */
enum state sections_close(void);
void sections_closed(void);

/*
 * Waits while another thread is between sections_close and sections_closed, since its clocks may
 * still run. A section that cannot be entered does this too.
 */
void sections_await_closing(void);

/* In a child of vfork, keeps it out of sections and leaves its parent alone. False elsewhere. */
bool vfork_child_go_dormant(void);
bool in_dormant_vfork_child(void);

/* Makes our state this process's own: at the start, and in the child of a fork. */
void own_process_claim(void);

/*
 * True in the child of a bare clone, one made without libc's fork, which has its own copy of our
 * memory. Makes no system call.
 */
bool in_bare_clone(void);

#endif
