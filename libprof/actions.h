/*
 * Each signal's action (its struct sigaction), as the kernel has it and as the program believes it
 * to be. The two differ where the kernel has a *stand-in*, a handler of ours: for the sampling
 * signal, and for handlers that run through a relay of signal/program/deliver.h.
 */
#ifndef LIBPROF_ACTIONS_H
#define LIBPROF_ACTIONS_H

#include "libprof/section.h"

/* Guards the actions and the choice of signal. It is taken before any thread's lock. */
extern _Atomic bool actions_lock;

/* Turns an action that the kernel reported into the program's. Needs no lock. */
void action_translate(int number, struct sigaction *action);

/* Whether the kernel would be given a handler of ours for this action. Needs no lock. */
bool action_needs_stand_in(int number, const struct sigaction *action);

/* The rest need the lock, inside a section. The first two behave as sigaction does. */
int action_read(int number, struct sigaction *action);
int action_write(int number, const struct sigaction *action);

/* Writes the program's action again, in case it now needs another stand-in, or none. */
void action_refresh(int number);
void actions_refresh_all(void);

#endif
