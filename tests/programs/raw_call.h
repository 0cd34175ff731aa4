/* A system call by the instruction, where it stands, so that no wrapper and no frame is added. */
#ifndef TESTS_RAW_CALL_H
#define TESTS_RAW_CALL_H

/* Any fifth argument is left as it happens to be. */
__attribute__((always_inline)) static inline long raw_call(long number, long a, long b, long c,
                                                           long d)
{
#ifdef __x86_64__
    register long fourth __asm__("r10") = d;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long result __asm__("x0") = a, second __asm__("x1") = b, third __asm__("x2") = c;
    register long fourth __asm__("x3") = d, call __asm__("x8") = number;
    __asm__ volatile("svc 0"
                     : "+r"(result)
                     : "r"(second), "r"(third), "r"(fourth), "r"(call)
                     : "memory");
    return result;
#endif
}

#endif
