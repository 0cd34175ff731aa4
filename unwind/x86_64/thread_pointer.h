/* The register through which thread-local storage is found. Signal-safe. */
#ifndef UNWIND_X86_64_THREAD_POINTER_H
#define UNWIND_X86_64_THREAD_POINTER_H

#include "unwind/x86_64/system_call.h"

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

/* Whether rdfsbase is allowed. If not, a read takes a system call. Do not ask this in a handler. */
static inline bool thread_pointer_has_instruction(void)
{
    return getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE;
}

/* Does not follow the pointer, which may be wild. */
__attribute__((no_stack_protector)) static inline uintptr_t thread_pointer_read(bool by_instruction)
{
    uintptr_t pointer = 0;
    if (by_instruction)
        __asm__ volatile("rdfsbase %0" : "=r"(pointer));
    else
        system_call(SYS_arch_prctl, ARCH_GET_FS, &pointer);
    return pointer;
}

static inline void thread_pointer_write(uintptr_t pointer)
{
    system_call(SYS_arch_prctl, ARCH_SET_FS, pointer);
}

#endif
