/*
 * The CPU time that exec and the loader took before libprof ran.
 *
 * A process's CPU clock runs on through exec. So that no time counts twice, a program tells its
 * successor how far it has accounted for. It leaves that in the interval of a timer that is not
 * running, ITIMER_VIRTUAL, which survives exec and is not inherited by a child.
 */
#ifndef LIBPROF_STARTUP_H
#define LIBPROF_STARTUP_H

#include <stdint.h>

/* What the CPU clock read when this program's start-up began. Takes the predecessor's mark away. */
int64_t startup_origin(void);

/* Before an exec, with the process's CPU time so far; and with 0 after one that has failed. */
void startup_leave_mark(int64_t cpu_time);

#endif
