/*
 * Ways to the file behind a mapping. They lead through the process, so they find the right one in a
 * container or a chroot, and after an upgrade.
 */
#ifndef DECODER_OUTSIDE_FILE_ACCESS_H
#define DECODER_OUTSIDE_FILE_ACCESS_H

#include "common/bytes.h"
#include "decoder/outside/kernel/proc.h"

#include <sys/stat.h>

/* The length of a mapping's path without the kernel's mark of a deleted file. */
size_t mapping_name_size(const char *path);

/* Gives an O_PATH descriptor, or -1. `tid` is a thread of the process, which may have ended. */
int file_find(pid_t tid, const struct mapping *mapping, struct stat *status);

/* Opens what file_find gave for reading. Gives -1 for -1. */
int file_open_found(int found);

/* Whether it is under our own /usr, which nobody is about to unmount or to write over in place. */
bool file_is_systems(const struct mapping *mapping, const struct stat *status);

/* Gives a memfd, or -1. */
int file_copy(int descriptor, const struct stat *status);

/* These three give memory to munmap, or nothing. With a descriptor of -1 it is zeroed and writable.
 */
struct bytes file_map(int descriptor, size_t size);
/* Rebuilds the read-only part of a file that cannot be opened: enough to walk and identify it. */
struct bytes file_copy_from_memory(pid_t tid, const struct mapping *mapping);
struct bytes file_copy_vdso(void);

#endif
