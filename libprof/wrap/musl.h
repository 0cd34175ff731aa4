/*
 * musl's loader ends a program whose LD_PRELOAD names a library that was built for glibc. So such a
 * program is started without us, and prof record samples it from outside. Signal-safe.
 */
#ifndef LIBPROF_WRAP_MUSL_H
#define LIBPROF_WRAP_MUSL_H

#include <stdbool.h>
#include <stddef.h>

/* With `searches`, a name with no slash is looked up in PATH, as execvp would. */
bool musl_would_load(const char *program, bool searches);

/* The room that musl_environment needs, in pointers. */
size_t musl_environment_size(char *const *environment);

/* Gives a copy whose LD_PRELOAD lacks libprof. */
char *const *musl_environment(char *const *environment, char **copy);

#endif
