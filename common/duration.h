/* Lengths of time as people type them: "7d", "90 min", "1h30m", "1.5 Hours", "250ms". */
#ifndef COMMON_DURATION_H
#define COMMON_DURATION_H

#include <stdbool.h>

/* Far above any real use, and far enough below 2^64 that microseconds of it do not overflow. */
#define DURATION_SECONDS_MAX 1e11

/* The whole text must be a duration, with a unit. Gives NULL, or what is wrong with the text. */
const char *duration_parse(const char *text, double *seconds);

/* Moves past a duration and the spaces around it. False, without moving, if none comes next. */
bool duration_take(const char **text, double *seconds);

#endif
