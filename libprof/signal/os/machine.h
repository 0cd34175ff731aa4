/* What is learnt of the machine and of libc once, when the library is loaded. */
#ifndef LIBPROF_SIGNAL_OS_MACHINE_H
#define LIBPROF_SIGNAL_OS_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct machine {
    int64_t tick; /* the kernel's, in nanoseconds */
    size_t page_size;
    size_t signal_frame_size;    /* what the kernel may put on a stack to call a handler */
    bool reads_thread_pointer;   /* by an instruction, with no system call */
    const char *single_threaded; /* libc's flag, which it has had since 2.32; or NULL */
};

extern struct machine machine;

/* False if it is not known. */
static inline bool process_is_single_threaded(void)
{
    return machine.single_threaded && *machine.single_threaded;
}

#endif
