/* Descriptors held in a program that may close them and reuse their numbers. Signal-safe. */
#ifndef LIBPROF_SIGNAL_OS_DESCRIPTOR_H
#define LIBPROF_SIGNAL_OS_DESCRIPTOR_H

#include <stdbool.h>
#include <sys/types.h>
#include <sys/uio.h>

/* All zeros holds nothing. */
struct descriptor {
    bool held;
    int number;
    dev_t device;
    ino_t inode;
};

/* Remembers what a descriptor of the program's own refers to now. */
void descriptor_observe(struct descriptor *descriptor, int number);

/*
 * Takes the result of a call that opens something, and moves it clear of the low numbers that the
 * program expects to be given. 0 or a negative errno.
 */
int descriptor_keep(struct descriptor *descriptor, long opened);

/* Whether the number still refers to what it did. */
bool descriptor_intact(const struct descriptor *descriptor);

/* Closes it only if it is intact. */
void descriptor_close(struct descriptor *descriptor);

/* writev that never leaves the program a SIGPIPE or a SIGXFSZ. */
long descriptor_write(const struct descriptor *descriptor, const struct iovec *parts, int count);

#endif
