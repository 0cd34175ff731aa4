/* Opens the file or the socket that the settings name. Signal-safe; needs the sink's lock. */
#ifndef LIBPROF_SIGNAL_OUTPUT_DESTINATION_H
#define LIBPROF_SIGNAL_OUTPUT_DESTINATION_H

#include "libprof/signal/os/descriptor.h"
#include "libprof/signal/run/settings.h"

static inline bool destination_is_file(void)
{
    return settings.output[0];
}

/* The socket's path, or the file's with this process's id for each %p. */
const char *destination_path(void);

/* 0 or a negative errno. */
int destination_open(struct descriptor *descriptor);

/* Says on standard error what a failure means and what to do. False if it was not worth saying. */
bool destination_explain(int error);

/* Appends a header and a payload in one write, so that processes can share the file. */
int destination_append(const struct descriptor *file, const struct iovec parts[static 2]);

#endif
