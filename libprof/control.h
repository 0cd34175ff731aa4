/* Starts, flushes and stops the sampler. */
#ifndef LIBPROF_CONTROL_H
#define LIBPROF_CONTROL_H

#include "libprof/prof.h"
#include "libprof/section.h"

/* As prof_start. If it is `unasked`, nobody reads the result, and a failure is said instead. */
int control_start(const struct prof_options *options, bool unasked);

/* Borrows the signal ahead of a start, so that no thread can block it in the meantime. */
void control_stand_by(void);

/* Leaves SIGPROF to libc's profiler, now and from now on. */
void control_give_up_sigprof(void);

/* Stops sampling before the program installs a seccomp filter, which knows nothing of our calls. */
void control_leave_sandbox(void);

/* The rest need a section. */

/* Sends all, and each later sample at once. It stops the clocks of `execing`, unless NULL. */
void control_prepare_exit(struct thread *execing);

/* The exec failed. */
void control_cancel_exit(struct thread *execing);

void control_after_fork(void);

#endif
