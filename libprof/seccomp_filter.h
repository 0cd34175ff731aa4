/* Works out what a seccomp filter would do to the system calls that libprof makes. */
#ifndef LIBPROF_SECCOMP_FILTER_H
#define LIBPROF_SECCOMP_FILTER_H

#include <stdbool.h>
#include <stdint.h>

/*
 * True if the filter allows each of our calls, or only makes it fail. `program` is the address of a
 * struct sock_fprog, and may be a bad pointer. False when in doubt.
 */
bool seccomp_filter_spares_us(uintptr_t program);

#endif
