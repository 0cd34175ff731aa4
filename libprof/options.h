/* Makes settings out of a caller's options, the PROF_* variables and the defaults. */
#ifndef LIBPROF_OPTIONS_H
#define LIBPROF_OPTIONS_H

#include "libprof/prof.h"
#include "libprof/signal/run/settings.h"

/*
 * `options` may be NULL, and a bad one gives a negative errno. A bad variable is ignored, with a
 * warning. The signal is left 0 unless one was asked for, and paths are left as they were given.
 */
int options_resolve(struct settings *resolved, const struct prof_options *options,
                    char *(*variable)(const char *name));

/* Whether PROF_QUIET is set, for when there will be no run. */
bool options_are_quiet(char *(*variable)(const char *name));

/* "PROF" or the like, for a signal that may be asked for and is not a real-time one; or NULL. */
const char *signal_name(int number);

/* Copies a struct that opens with its size. False if it sets a field that is newer than ours. */
bool sized_struct_read(void *known, size_t known_size, const void *given, size_t given_size);

/* Copies what fits, cutting between UTF-8 characters. False if that is not all of it. */
bool text_copy(char *to, size_t size, const char *from);

#endif
