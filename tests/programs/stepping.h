/* Single-steps the calling thread: SIGTRAP comes before each instruction. */
#ifndef TESTS_STEPPING_H
#define TESTS_STEPPING_H

#include "unwind/instruction.h"
#include "unwind/processor.h"

#if defined(__x86_64__)

#define TRAP_FLAG           0x100
#define STEPPING_FIRST_TRAP "int3"

static inline void stepping_arrive(ucontext_t *context)
{
    context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

static inline void stepping_go_on(ucontext_t *context)
{
    context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

#else /* A program has no trap flag here, so it puts a breakpoint wherever it may go next. */

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define BREAKPOINT          0xd4200000
#define STEPPING_FIRST_TRAP "brk #1"

static struct {
    uint32_t *place, instruction;
} breakpoints[2];
static unsigned breakpoint_count;

/* It calls nothing of libc's, where the other breakpoint may be. */
static inline void patch(uint32_t *place, uint32_t instruction, uintptr_t page_size)
{
    system_call(SYS_mprotect, (uintptr_t)place & -page_size, page_size,
                PROT_READ | PROT_WRITE | PROT_EXEC);
    *place = instruction;
    __builtin___clear_cache((char *)place, (char *)(place + 1));
}

static uintptr_t stepping_page_size;

__attribute__((constructor)) static void stepping_init(void)
{
    stepping_page_size = getauxval(AT_PAGESZ);
}

static inline void stepping_arrive(ucontext_t *context)
{
    while (breakpoint_count) {
        breakpoint_count--;
        patch(breakpoints[breakpoint_count].place, breakpoints[breakpoint_count].instruction,
              stepping_page_size);
    }
    if (*(const uint32_t *)context->uc_mcontext.pc == (BREAKPOINT | 1 << 5))
        context->uc_mcontext.pc += INSTRUCTION_SIZE;
}

static inline void stepping_go_on(ucontext_t *context)
{
    uintptr_t pc = context->uc_mcontext.pc, places[2] = {0, 0};
    struct instruction next;
    instruction_decode(bytes_of((const void *)pc, INSTRUCTION_SIZE), pc, &next);
    unsigned number = *(const uint32_t *)pc >> 5 & 31;
    if (next.flow == FLOW_NEXT || next.flow == FLOW_PADDING || next.flow == FLOW_BRANCH)
        places[0] = pc + INSTRUCTION_SIZE;
    if (next.target || !places[0])
        places[1] =
            next.target ?: address_unsigned(context->uc_mcontext.regs[number < 31 ? number : 30]);
    /* Our own handler returns through the signal trampoline too, so stepping ends there. */
    if (places[1] && code_returns_from_signal(bytes_of((void *)places[1], SIGNAL_RETURN_SIZE)))
        return;
    for (unsigned index = 0; index < 2; index++) {
        uint32_t *place = (uint32_t *)places[index];
        if (!place)
            continue;
        breakpoints[breakpoint_count].place = place;
        breakpoints[breakpoint_count++].instruction = *place;
        patch(place, BREAKPOINT, stepping_page_size);
    }
}

#endif
#endif
