/* The register through which thread-local storage is found. Signal-safe. */
#ifndef UNWIND_AARCH64_THREAD_POINTER_H
#define UNWIND_AARCH64_THREAD_POINTER_H

#include <stdbool.h>
#include <stdint.h>

static inline bool thread_pointer_has_instruction(void)
{
    return true;
}

/* Does not follow the pointer, which may be wild. */
static inline uintptr_t thread_pointer_read(bool by_instruction)
{
    (void)by_instruction;
    uintptr_t pointer;
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
    return pointer;
}

static inline void thread_pointer_write(uintptr_t pointer)
{
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
}

#endif
