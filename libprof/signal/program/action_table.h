/*
 * The program's own action for each signal for which the kernel has a handler of ours.
 * Signal-safe. Readers take no lock, and writers take turns.
 */
#ifndef LIBPROF_SIGNAL_PROGRAM_ACTION_TABLE_H
#define LIBPROF_SIGNAL_PROGRAM_ACTION_TABLE_H

#include "libprof/signal/os/kernel.h"

typedef void signal_handler(int number, siginfo_t *info, void *context);

struct program_action {
    signal_handler *handler; /* or SIG_DFL or SIG_IGN */
    signal_mask mask;
    int flags;
};

struct program_action action_table_read(int number);
void action_table_write(int number, struct program_action action);

/* For SA_RESETHAND: puts the handler back to SIG_DFL. A handler may call this. */
void action_table_reset(int number);

static inline bool is_function(const void *handler)
{
    return handler != (void *)SIG_DFL && handler != (void *)SIG_IGN;
}

#endif
