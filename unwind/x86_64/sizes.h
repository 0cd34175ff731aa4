/* Sizes of instructions and of signal frames. */
#ifndef UNWIND_X86_64_SIZES_H
#define UNWIND_X86_64_SIZES_H

#define INSTRUCTION_SIZE_MAX     15
#define SIGNAL_RETURN_SIZE       9
#define SIGNAL_RETURN_SETUP_SIZE 7 /* before its system call */
#define CALL_SIZE_MAX            7 /* not counting prefixes */
#define PROLOGUE_SIZE_MAX        8 /* as much as code_return_slot reads */

/* The bytes below the stack pointer that a function may use, and a signal frame must spare. */
#define RED_ZONE_SIZE 128

/* Assumed if the kernel does not report the size: enough for the registers of AVX-512. */
#define SIGNAL_FRAME_SIZE_USUAL 3632

/* In a handler: whether the kernel called it, and not another library's handler. */
#define CALLED_BY_KERNEL(context) (__builtin_dwarf_cfa() == (context))

#endif
