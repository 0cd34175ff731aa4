/* What the wrappers share with that of syscall(), which takes the same calls by their numbers. */
#ifndef LIBPROF_WRAP_BY_NUMBER_H
#define LIBPROF_WRAP_BY_NUMBER_H

#include <signal.h>
#include <stdbool.h>

/* The program is about to set this action: we leave the signal to it if we can. */
void action_claim(int number, const struct sigaction *action);

/* False if the action can go to the kernel as it is. Otherwise sets it, or gives an errno. */
bool action_stand_in(int number, const struct sigaction *action, struct sigaction *old, int *error);

/* Before a call of prctl: stands down if it forbids what we need. */
void prctl_foresee(long option, long first, long second);

int wrapped_sigaltstack(const stack_t *stack, stack_t *old) __asm__("sigaltstack");

/* Call it before a clone with these flags. */
void clone_foresee(unsigned long flags);

#endif
