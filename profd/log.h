/* Lines on standard error about things that clients can make happen as often as they like. */
#ifndef PROFD_LOG_H
#define PROFD_LOG_H

/* Like warnx, but past 20 lines a minute it only counts them. */
__attribute__((format(printf, 1, 2))) void log_sparingly(const char *format, ...);

#endif
