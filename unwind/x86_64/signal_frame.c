#include "unwind/processor.h"

#include <errno.h>
#include <sys/syscall.h>

#define SYSTEM_CALL_SIZE 2
#define FPU_ALIGNMENT    64
/* The trap, direction and resume flags, which the kernel clears for a handler. */
#define FLAGS_CLEARED 0x10500
#define CODE_SEGMENT  0x33 /* of 64-bit programs */

uintptr_t context_pc(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

uintptr_t context_sp(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

/* `syscall` leaves the next instruction's address in rcx. To restart it, the kernel steps back. */
bool context_is_at_system_call(const ucontext_t *context)
{
    uintptr_t ahead = (uintptr_t)context->uc_mcontext.gregs[REG_RCX] - context_pc(context);
    return ahead == 0 || ahead == SYSTEM_CALL_SIZE;
}

bool context_is_before_system_call(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RCX] - context_pc(context) == SYSTEM_CALL_SIZE;
}

bool context_is_at_eintr(const ucontext_t *context)
{
    return context_is_at_system_call(context) && context->uc_mcontext.gregs[REG_RAX] == -EINTR;
}

/* The frame is the return address, the context, the siginfo and the saved FPU state. */
static uintptr_t frame_start(const ucontext_t *context)
{
    return (uintptr_t)context - sizeof(void *);
}

static uintptr_t frame_end(const ucontext_t *context)
{
    return (uintptr_t)context->uc_stack.ss_sp + context->uc_stack.ss_size;
}

size_t signal_frame_size(const ucontext_t *context)
{
    /* An old gVisor keeps the FPU state itself. */
    if (!context->uc_mcontext.fpregs)
        return 0;
    return frame_end(context) - frame_start(context) + FPU_ALIGNMENT;
}

void signal_frame_move(int number, siginfo_t *info, ucontext_t *context, void *handler,
                       uintptr_t top)
{
    uintptr_t shift = (top - frame_end(context)) & -(uintptr_t)FPU_ALIGNMENT;
    /* Not memcpy, in which AddressSanitizer would object to writing below the stack pointer. */
    for (uintptr_t at = frame_start(context); at < frame_end(context); at += sizeof at)
        *(volatile uintptr_t *)(at + shift) = *(const volatile uintptr_t *)at;
    ucontext_t *moved = (ucontext_t *)((uintptr_t)context + shift);
    moved->uc_mcontext.fpregs = (void *)((uintptr_t)context->uc_mcontext.fpregs + shift);

    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RIP] = (greg_t)handler;
    registers[REG_RSP] = (greg_t)frame_start(moved);
    registers[REG_RDI] = number;
    registers[REG_RSI] = (greg_t)((char *)info + shift);
    registers[REG_RDX] = (greg_t)moved;
    registers[REG_RAX] = 0;
    registers[REG_EFL] &= ~FLAGS_CLEARED;
    registers[REG_CSGSFS] = (registers[REG_CSGSFS] & ~0xffff) | CODE_SEGMENT;
    context->uc_mcontext.fpregs = NULL; /* the kernel then resets the FPU, as for any handler */
}

/* The instruction does nothing where there is no shadow stack. */
static bool has_shadow_stack(void)
{
    uintptr_t pointer = 0;
    __asm__ volatile("rdsspq %0" : "+r"(pointer));
    return pointer;
}

_Static_assert(REG_R12 == 4 && REG_RSI == 9 && REG_RBP == 10 && REG_RBX == 11 && REG_RSP == 15 &&
                   REG_RIP == 16 && SYS_rt_sigprocmask == 14 && SIG_SETMASK == 2,
               "as jump_to_handler has them");

/*
 * For each signal the kernel pushes a token, whose top bit is set, and then the handler's return
 * address. We pop our own calls and leave those two for the program's handler. The mask is set
 * last, since the next signal overwrites the stack that `registers` is on.
 */
__attribute__((naked)) static void jump_to_handler(__attribute__((unused)) const greg_t *registers,
                                                   __attribute__((unused)) const sigset_t *mask)
{
    __asm__("mov $1, %ecx\n"
            "1: incsspq %rcx\n"
            "rdsspq %rax\n"
            "cmpq $0, 8(%rax)\n"
            "jns 1b\n"
            "mov 16*8(%rdi), %r8\n" /* the handler */
            "mov 9*8(%rdi), %r9\n"  /* its siginfo */
            "mov 4*8(%rdi), %r12\n"
            "mov 5*8(%rdi), %r13\n"
            "mov 6*8(%rdi), %r14\n"
            "mov 7*8(%rdi), %r15\n"
            "mov 10*8(%rdi), %rbp\n"
            "mov 11*8(%rdi), %rbx\n"
            "mov 15*8(%rdi), %rsp\n"
            "test %rsi, %rsi\n"
            "jz 2f\n"
            "mov $14, %eax\n" /* rt_sigprocmask(SIG_SETMASK, mask, NULL, 8) */
            "mov $2, %edi\n"
            "xor %edx, %edx\n"
            "mov $8, %r10d\n"
            "syscall\n"
            "2: mov (%r9), %edi\n"
            "mov %r9, %rsi\n"
            "lea 8(%rsp), %rdx\n"
            "xor %eax, %eax\n"
            "jmp *%r8");
}

void signal_frame_enter(const ucontext_t *context, bool sets_mask)
{
    if (has_shadow_stack())
        jump_to_handler(context->uc_mcontext.gregs, sets_mask ? &context->uc_sigmask : NULL);
}
