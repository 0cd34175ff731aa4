/* Enters the kernel without libc, so that no wrapper sees the call and errno is left alone. */
#ifndef UNWIND_AARCH64_SYSTEM_CALL_H
#define UNWIND_AARCH64_SYSTEM_CALL_H

#include <linux/audit.h>

#define PAGE_BYTES_MAX       65536 /* on any kernel */
#define SECCOMP_ARCHITECTURE AUDIT_ARCH_AARCH64

/* What rt_sigaction takes, in place of libc's struct sigaction. */
struct kernel_action {
    void (*handler)(int);
    unsigned long flags;
    void (*restorer)(void);
    unsigned long mask;
};

/* Gives the result, or a negative errno. */
__attribute__((visibility("hidden"))) long system_call(long number, ...);

#endif
