/* Pins the output path for this process and its descendants, so that chdir cannot change it. */
#ifndef LIBPROF_PATHS_H
#define LIBPROF_PATHS_H

#include "libprof/signal/run/settings.h"

/*
 * Makes the destination absolute, and moves an earlier run's file aside. Unless the path came from
 * `options`, its variable is rewritten for descendants. 0 or a negative errno.
 */
int paths_settle(struct settings *resolved, bool from_options);

#endif
