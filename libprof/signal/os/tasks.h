/* Reads what /proc says of the threads of this process. Signal-safe. */
#ifndef LIBPROF_SIGNAL_OS_TASKS_H
#define LIBPROF_SIGNAL_OS_TASKS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* 0 if /proc cannot be read. */
size_t tasks_count(void);

/* Calls `visit` with each thread's id. Only one thread at a time may do this. */
void tasks_visit(void (*visit)(pid_t tid));

/* A number from a thread's status file, or 0. `field` is like "\nSigBlk:\t". */
uint64_t task_status_read(pid_t tid, const char *field, unsigned base);

/* The resident memory of the process; 0 if it cannot be read. */
uint64_t task_resident_pages(void);

#endif
