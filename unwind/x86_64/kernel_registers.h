/* The order in which the kernel hands another thread's registers to a profiler. */
#ifndef UNWIND_X86_64_KERNEL_REGISTERS_H
#define UNWIND_X86_64_KERNEL_REGISTERS_H

/* For perf's sample_regs_user: ax to ip, and r8 to r15. */
#define PERF_REGISTER_MASK 0xff01ffu

/* The DWARF number of each register of that mask, in the order of a sample. */
#define PERF_REGISTER_NUMBERS 0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15

/* Likewise for the arguments of a system call, as /proc/PID/syscall lists them. */
#define SYSTEM_CALL_REGISTER_NUMBERS 5, 4, 1, 10, 8, 9

#define MACHINE_NAME "x86_64" /* as uname gives it */

#endif
