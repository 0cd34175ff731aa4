/* The order in which the kernel hands another thread's registers to a profiler. */
#ifndef UNWIND_AARCH64_KERNEL_REGISTERS_H
#define UNWIND_AARCH64_KERNEL_REGISTERS_H

/* For perf's sample_regs_user: x0 to x30, sp and pc. */
#define PERF_REGISTER_MASK 0x1ffffffffull

/* The DWARF number of each register of that mask, in the order of a sample. */
#define PERF_REGISTER_NUMBERS                                                                      \
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25,  \
        26, 27, 28, 29, 30, 31, 32

/* Likewise for the arguments of a system call, as /proc/PID/syscall lists them. */
#define SYSTEM_CALL_REGISTER_NUMBERS 0, 1, 2, 3, 4, 5

#define MACHINE_NAME "aarch64" /* as uname gives it */

#endif
