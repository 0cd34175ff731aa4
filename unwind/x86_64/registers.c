#include "unwind/x86_64/registers.h"

static const uint8_t slots[REGISTER_COUNT] = {
    REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
    REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
};

size_t register_offset_in_signal_frame(int number)
{
    return offsetof(ucontext_t, uc_mcontext.gregs) + slots[number] * sizeof(greg_t);
}

void registers_from_context(struct registers *registers, const ucontext_t *context)
{
#pragma GCC unroll 17
    for (int number = 0; number < REGISTER_COUNT; number++)
        registers->value[number] = context->uc_mcontext.gregs[slots[number]];
    registers->known = REGISTERS_ALL;
}

_Static_assert(offsetof(struct registers, known) == 17 * 8, "as registers_of_caller has it");
_Static_assert((REGISTERS_PRESERVED | REGISTERS_OF_FRAME) == 0x1f0c8, "likewise");

__attribute__((naked)) void registers_of_caller(struct registers *registers __attribute__((unused)))
{
    __asm__("mov %rbx, 3*8(%rdi)\n"
            "mov %rbp, 6*8(%rdi)\n"
            "lea 8(%rsp), %rax\n"
            "mov %rax, 7*8(%rdi)\n"
            "mov %r12, 12*8(%rdi)\n"
            "mov %r13, 13*8(%rdi)\n"
            "mov %r14, 14*8(%rdi)\n"
            "mov %r15, 15*8(%rdi)\n"
            "mov (%rsp), %rax\n"
            "mov %rax, 16*8(%rdi)\n"
            "movl $0x1f0c8, 17*8(%rdi)\n"
            "ret");
}
