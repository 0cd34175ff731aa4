/* The signal handler. All that it can reach lives in this folder, and a test holds it to that. */
#ifndef LIBPROF_SIGNAL_HANDLER_H
#define LIBPROF_SIGNAL_HANDLER_H

#include <signal.h>

/* Runs with every signal blocked. */
void handle_signal(int number, siginfo_t *info, void *context);

#endif
