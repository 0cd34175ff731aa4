/* Opens the file or the socket that the settings name. Signal-safe; needs the sink's lock. */
#ifndef LIBPROF_SIGNAL_DESTINATION_H
#define LIBPROF_SIGNAL_DESTINATION_H

#include "libprof/signal/descriptor.h"

/* The output's path, with this process's id for each %p. */
const char *output_path(void);

/* These give 0 or a negative errno. -ESPIPE: it is not a regular file. */
int output_open(struct descriptor *file);

/* Appends a header and a payload in one write, so that processes can share the file. */
int output_append(const struct descriptor *file, const struct iovec parts[static 2]);

/* -EPERM: a user whom we do not trust with our memory is listening. */
int profd_connect(struct descriptor *socket);

#endif
