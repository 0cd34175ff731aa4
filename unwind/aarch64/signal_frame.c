#include "unwind/processor.h"

#include <errno.h>
#include <sys/syscall.h>

#define SVC_0                    0xd4000001
#define SYSTEM_CALL_NUMBER_LIMIT 1024
/* The type of the last branch, single-stepping, and the override of tag checks. */
#define STATE_CLEARED 0x2200c00

/* Records that follow the registers in a context, as asm/sigcontext.h has them. */
#define RECORD_EXTRA        0x45585401
#define RECORD_VECTORS      0x53564501
#define RECORD_MATRIX       0x54366345
#define RECORD_SHADOW_STACK 0x47435300
#define MATRIX_HEADER_SIZE  16
#define IS_STREAMING        (1 << 16) /* in `more` of RECORD_VECTORS */

struct context_record {
    uint32_t magic;
    uint32_t size;
    uintptr_t more; /* in RECORD_EXTRA, where the records go on */
};

uintptr_t context_pc(const ucontext_t *context)
{
    return context->uc_mcontext.pc;
}

uintptr_t context_sp(const ucontext_t *context)
{
    return context->uc_mcontext.sp;
}

/* The kernel reads a new signal mask before it finds that the operation is a bad one. */
static bool is_system_call(uintptr_t address)
{
    return system_call(SYS_rt_sigprocmask, -1, address & -PAGE_BYTES, NULL, sizeof(uint64_t)) ==
               -EINVAL &&
           address >= PAGE_BYTES && *(const uint32_t *)address == SVC_0;
}

/* No register tells, so the code is read. To restart a call, the kernel steps back. */
bool context_is_at_system_call(const ucontext_t *context)
{
    uintptr_t pc = context_pc(context);
    return context->uc_mcontext.regs[8] < SYSTEM_CALL_NUMBER_LIMIT && pc % INSTRUCTION_SIZE == 0 &&
           (is_system_call(pc - INSTRUCTION_SIZE) || is_system_call(pc));
}

bool context_is_before_system_call(const ucontext_t *context)
{
    return context_is_at_system_call(context) && is_system_call(context_pc(context));
}

bool context_is_at_eintr(const ucontext_t *context)
{
    return context->uc_mcontext.regs[0] == (uint64_t)-EINTR && context_is_at_system_call(context);
}

/* The frame is the siginfo, the context, and any records that did not fit in that. */
static uintptr_t frame_start(const ucontext_t *context)
{
    return (uintptr_t)context - sizeof(siginfo_t);
}

static uintptr_t frame_end(const ucontext_t *context)
{
    return (uintptr_t)context->uc_stack.ss_sp + context->uc_stack.ss_size;
}

static struct context_record *find_record(const ucontext_t *context, uint32_t magic)
{
    uintptr_t at = (uintptr_t)context->uc_mcontext.__reserved;
    while (at + sizeof(struct context_record) <= frame_end(context)) {
        struct context_record *record = (struct context_record *)at;
        if (!record->size || record->magic == magic)
            return record->size ? record : NULL;
        at = record->magic == RECORD_EXTRA ? record->more : at + record->size;
    }
    return NULL;
}

size_t signal_frame_size(const ucontext_t *context)
{
    /* A shadow stack holds part of the frame too, and only the kernel can turn SME's modes off. */
    const struct context_record *vectors = find_record(context, RECORD_VECTORS);
    const struct context_record *matrix = find_record(context, RECORD_MATRIX);
    const struct context_record *shadow = find_record(context, RECORD_SHADOW_STACK);
    if ((shadow && shadow->more) || (matrix && matrix->size > MATRIX_HEADER_SIZE) ||
        (vectors && vectors->more & IS_STREAMING))
        return 0;
    return frame_end(context) - frame_start(context) + STACK_ALIGNMENT;
}

/* Unwinders know this by its code, provided that no CFI covers the instruction before it. */
__attribute__((visibility("hidden"))) void return_from_moved_signal(void);
__asm__(".pushsection .text\n"
        ".p2align 2\n"
        "nop\n"
        "return_from_moved_signal: mov x8, #139\n" /* rt_sigreturn */
        "svc #0\n"
        ".popsection");

void signal_frame_move(int number, siginfo_t *info, ucontext_t *context, void *handler,
                       uintptr_t top)
{
    uintptr_t shift = (top - frame_end(context)) & -(uintptr_t)STACK_ALIGNMENT;
    /* Not memcpy, in which AddressSanitizer would object to writing below the stack pointer. */
    for (uintptr_t at = frame_start(context); at < frame_end(context); at += sizeof at)
        *(volatile uintptr_t *)(at + shift) = *(const volatile uintptr_t *)at;
    struct context_record *extra = find_record(context, RECORD_EXTRA);
    if (extra)
        ((struct context_record *)((uintptr_t)extra + shift))->more += shift;

    mcontext_t *registers = &context->uc_mcontext;
    registers->pc = (uintptr_t)handler;
    registers->sp = frame_start(context) + shift;
    registers->regs[0] = number;
    registers->regs[1] = (uintptr_t)info + shift;
    registers->regs[2] = (uintptr_t)context + shift;
    registers->regs[REGISTER_LINK] = (uintptr_t)return_from_moved_signal;
    registers->pstate &= ~(uint64_t)STATE_CLEARED;
}

/* A frame is not moved under a shadow stack. */
void signal_frame_enter(const ucontext_t *context, bool sets_mask)
{
    (void)context, (void)sets_mask;
}
