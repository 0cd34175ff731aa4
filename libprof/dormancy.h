/*
 * Makes libprof dormant ("stands it down") where sampling might harm the program. A dormant libprof
 * has no clock and makes no system call, and its wrappers only pass calls on.
 */
#ifndef LIBPROF_DORMANCY_H
#define LIBPROF_DORMANCY_H

#include "format/record.h"

/* Set for a new program that inherits a seccomp filter under which our calls would kill it. */
#define DORMANT_VARIABLE "PROF_DORMANT"

/* Whether the program is one that must never be sampled from inside, and then why. */
bool dormancy_is_needed(enum obstacle *reason);

/* Stands down, after writing the reason into the profile. */
void dormancy_enter(enum obstacle reason);

/* Before a seccomp filter is installed. `program` is its address, or 0 for the strict mode. */
void dormancy_enter_sandbox(uintptr_t program);

/* For a program that was given DORMANT_VARIABLE. Makes no system call. */
void dormancy_inherit(void);

/* Whether a new program must be given DORMANT_VARIABLE. */
bool dormancy_is_inherited(void);

/*
 * A program that calls prof_start after installing a seccomp filter vouches that the filter allows
 * our calls, so this ends dormancy. False if libprof did not stand down for a filter.
 */
bool dormancy_leave_sandbox(void);

#endif
