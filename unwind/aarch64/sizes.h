/* Sizes of instructions and of signal frames. */
#ifndef UNWIND_AARCH64_SIZES_H
#define UNWIND_AARCH64_SIZES_H

#define INSTRUCTION_SIZE         4
#define INSTRUCTION_SIZE_MAX     16 /* the four of a PLT stub count as one */
#define SIGNAL_RETURN_SIZE       8
#define SIGNAL_RETURN_SETUP_SIZE 4 /* before its system call */
#define CALL_SIZE_MAX            4
#define PROLOGUE_SIZE_MAX        4 /* as much as code_return_slot reads */

/* The bytes below the stack pointer that a function may use, and a signal frame must spare. */
#define RED_ZONE_SIZE 0

/* Assumed if the kernel does not report the size: a frame with no SVE registers. */
#define SIGNAL_FRAME_SIZE_USUAL 4720

/* In a handler: whether the kernel called it, and not another library's handler. */
#define CALLED_BY_KERNEL(context)                                                                  \
    ((char *)__builtin_dwarf_cfa() + sizeof(siginfo_t) == (char *)(context))

#endif
