#include "unwind/aarch64/registers.h"

/* The context has x0 to x30, sp and pc in a row, in DWARF's order. */
#define REGISTERS_OFFSET offsetof(ucontext_t, uc_mcontext.regs)

size_t register_offset_in_signal_frame(int number)
{
    return sizeof(siginfo_t) + REGISTERS_OFFSET + number * sizeof(uintptr_t);
}

void registers_from_context(struct registers *registers, const ucontext_t *context)
{
    memcpy(registers->value, (const char *)context + REGISTERS_OFFSET, sizeof registers->value);
    registers->known = REGISTERS_ALL;
}

_Static_assert(offsetof(struct registers, known) == 33 * 8, "as registers_of_caller has it");
_Static_assert((REGISTERS_PRESERVED | REGISTERS_OF_FRAME) == 0x1bff80000, "likewise");

__asm__(".pushsection .text\n"
        ".p2align 2\n"
        ".globl registers_of_caller\n"
        ".hidden registers_of_caller\n"
        ".type registers_of_caller, %function\n"
        "registers_of_caller: .cfi_startproc\n"
        "stp x19, x20, [x0, #19*8]\n"
        "stp x21, x22, [x0, #21*8]\n"
        "stp x23, x24, [x0, #23*8]\n"
        "stp x25, x26, [x0, #25*8]\n"
        "stp x27, x28, [x0, #27*8]\n"
        "str x29, [x0, #29*8]\n"
        "mov x1, sp\n"
        "stp x1, x30, [x0, #31*8]\n"
        "movz x1, #0xbff8, lsl #16\n"
        "movk x1, #1, lsl #32\n"
        "str x1, [x0, #33*8]\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size registers_of_caller, . - registers_of_caller\n"
        ".popsection");
