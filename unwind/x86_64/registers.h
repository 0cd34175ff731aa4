/* The registers that a walk follows, and the layout of a call frame. */
#ifndef UNWIND_X86_64_REGISTERS_H
#define UNWIND_X86_64_REGISTERS_H

#include "format/cursor.h"

#include <signal.h>
#include <ucontext.h>

#define ELF_MACHINE EM_X86_64

/* As DWARF numbers them. */
enum {
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    REGISTER_PC = 16,
    REGISTER_COUNT,
    REGISTER_LINK = REGISTER_PC /* where a call leaves its return address: there is no such one */
};

#define HAS_LINK_REGISTER false
#define CALL_PUSH_SIZE    WORD_SIZE

/* How a rule shares its bits. */
#define RULE_FRAME_SIZE_BITS 32
#define RULE_SAVED_PC_BITS   3
#define RULE_SAVED_FP_BITS   24

#define REGISTER_BIT(number) (1u << (number))
#define REGISTERS_ALL        (REGISTER_BIT(REGISTER_COUNT) - 1)
#define REGISTERS_OF_FRAME   (REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_PC))
#define REGISTERS_PRESERVED  0xf048u /* across a call: rbx, rbp, r12 to r15 */

#define WORD_SIZE       ((int)sizeof(uintptr_t))
#define PAGE_BYTES      ((uintptr_t)4096) /* the smallest unit of protection */
#define STACK_ALIGNMENT 16                /* at a call */

/* Offsets from the caller's stack pointer. The second holds in code that keeps a frame pointer. */
#define RETURN_ADDRESS_OFFSET (-WORD_SIZE)
#define FRAME_POINTER_OFFSET  (-2 * WORD_SIZE)

#define ENTRY_FRAME_SIZE_MAX 32 /* _start aligns the stack and pushes two words */

struct registers {
    uintptr_t value[REGISTER_COUNT];
    uint32_t known; /* a REGISTER_BIT for each value that holds */
};

/* A return address as the code has it, less any signature. */
static inline uintptr_t address_unsigned(uintptr_t return_address)
{
    return return_address;
}

void registers_from_context(struct registers *registers, const ucontext_t *context);

/* Where the kernel saved a register, from the stack pointer that a signal handler returns with. */
size_t register_offset_in_signal_frame(int number);

/* The caller's registers as they will be when this returns. */
void registers_of_caller(struct registers *registers);

#endif
