/* Borrows signals from the program, and wraps the calls that set what a signal does. */
#ifndef LIBPROF_WRAP_ACTIONS_H
#define LIBPROF_WRAP_ACTIONS_H

#include "libprof/section.h"

/* Whether the program's calls of libc reach our wrappers. They do not if we were dlopened. */
bool wrappers_are_reached(void);

/* The rest need a section. */

/* Installs our handler, keeping the program's action. 0 or a negative errno. */
int signal_borrow(int number);

/* A new program inherits SIG_IGN: really ignores the borrowed signals that the program ignores. */
signal_mask signals_ignore_as_wished(void);

/* Undoes that. */
void signals_stop_ignoring(signal_mask ignored);

#endif
