/* The library's few lines on standard error. Signal-safe. */
#ifndef LIBPROF_SIGNAL_OS_SAY_H
#define LIBPROF_SIGNAL_OS_SAY_H

#include <stddef.h>

/* Notes which file standard error is, so that no file that later takes its number is written. */
void say_init(void);

/* One line made of up to eight strings. It is dropped if standard error is not ready for it. */
#define SAY(...) say_line((const char *const[]){__VA_ARGS__, NULL})

void say_line(const char *const *words);

/* For a positive or a negative errno. */
const char *error_text(int error);

#endif
