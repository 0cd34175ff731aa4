/* Enters the kernel without libc, so that no wrapper sees the call and errno is left alone. */
#ifndef UNWIND_X86_64_SYSTEM_CALL_H
#define UNWIND_X86_64_SYSTEM_CALL_H

/* Gives the result, or a negative errno. */
static inline long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#endif
