/* Reads what /proc says of another thread of this process. Signal-safe. */
#ifndef LIBPROF_SIGNAL_TASK_STATUS_H
#define LIBPROF_SIGNAL_TASK_STATUS_H

#include <stdbool.h>
#include <stdint.h>

struct thread;

/*
 * A number from a locked thread's status file; `field` is like "\nSigBlk:\t". The thread's scratch
 * space is overwritten. False if /proc cannot be read.
 */
bool task_status_read(struct thread *thread, const char *field, unsigned base, uint64_t *value);

/* Reads lower-case digits up to the first other character. */
uint64_t number_at(const char *text, unsigned base);

#endif
