/* The signal handler. All that it can reach lives in this folder, and a test checks that. */
#ifndef LIBPROF_SIGNAL_HANDLER_H
#define LIBPROF_SIGNAL_HANDLER_H

#include "libprof/signal/program/action_table.h"

/* Runs with every signal blocked. */
signal_handler handle_signal;

#endif
