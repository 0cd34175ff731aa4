#include "unwind/x86_64/signal_frame.h"

#include "unwind/x86_64/registers.h"

#define SYSTEM_CALL_SIZE 2
#define RED_ZONE_SIZE    128

uintptr_t context_pc(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

/* `syscall` leaves the next instruction's address in rcx. To restart it, the kernel steps back. */
bool context_is_at_system_call(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    uintptr_t ahead = (uintptr_t)registers[REG_RCX] - (uintptr_t)registers[REG_RIP];
    return ahead == 0 || ahead == SYSTEM_CALL_SIZE;
}

/* The kernel's frame is the return address, the context, the siginfo and the saved FPU state. */
bool signal_frame_returns_to(const ucontext_t *context, const void *address)
{
    return ((const void *const *)context)[-1] == address;
}

void signal_frame_move(siginfo_t *info, ucontext_t *context, void *handler, void (*before)(void *),
                       void *argument)
{
    const uintptr_t fpu_alignment = 64;
    uintptr_t frame = (uintptr_t)context - WORD_SIZE;
    uintptr_t top = (uintptr_t)context->uc_stack.ss_sp + context->uc_stack.ss_size;
    uintptr_t shift = (context->uc_mcontext.gregs[REG_RSP] - RED_ZONE_SIZE - top) & -fpu_alignment;
    context->uc_mcontext.fpregs = (void *)((uintptr_t)context->uc_mcontext.fpregs + shift);
    memcpy((void *)(frame + shift), (void *)frame, top - frame);
    before(argument);
    __asm__ volatile("mov %0, %%rsp\n\tjmp *%1"
                     :
                     : "b"(frame + shift), "c"(handler), "a"(0), "D"(info->si_signo),
                       "S"((uintptr_t)info + shift), "d"((uintptr_t)context + shift)
                     : "memory");
    __builtin_unreachable();
}
