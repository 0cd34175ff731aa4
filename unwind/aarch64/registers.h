/* The registers that a walk follows, and the layout of a call frame. */
#ifndef UNWIND_AARCH64_REGISTERS_H
#define UNWIND_AARCH64_REGISTERS_H

#include "format/cursor.h"

#include <signal.h>
#include <ucontext.h>

#define ELF_MACHINE EM_AARCH64

/* As DWARF numbers them. */
enum {
    REGISTER_FP = 29,
    REGISTER_LINK = 30, /* where a call leaves its return address */
    REGISTER_SP = 31,
    REGISTER_PC = 32,
    REGISTER_COUNT
};

#define HAS_LINK_REGISTER true
#define CALL_PUSH_SIZE    0

/* How a rule shares its bits. */
#define RULE_FRAME_SIZE_BITS 21
#define RULE_SAVED_PC_BITS   19
#define RULE_SAVED_FP_BITS   19

#define REGISTER_BIT(number) (UINT64_C(1) << (number))
#define REGISTERS_ALL        (REGISTER_BIT(REGISTER_COUNT) - 1)
#define REGISTERS_OF_FRAME   (REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_PC))
#define REGISTERS_PRESERVED  UINT64_C(0x3ff80000) /* across a call: x19 to x29 */

#define WORD_SIZE       ((int)sizeof(uintptr_t))
#define PAGE_BYTES      ((uintptr_t)4096) /* the smallest unit of protection, on any kernel */
#define STACK_ALIGNMENT 16

/* Offsets from the end of a frame record. Unlike on x86-64, that need not be the frame's end. */
#define RETURN_ADDRESS_OFFSET (-WORD_SIZE)
#define FRAME_POINTER_OFFSET  (-2 * WORD_SIZE)

#define ENTRY_FRAME_SIZE_MAX 0 /* _start leaves the stack pointer alone */

struct registers {
    uintptr_t value[REGISTER_COUNT];
    uint64_t known; /* a REGISTER_BIT for each value that holds */
};

/* A return address as the code has it, less any signature. */
static inline uintptr_t address_unsigned(uintptr_t return_address)
{
    register uintptr_t link __asm__("x30") = return_address;
    __asm__("hint #7" : "+r"(link)); /* xpaclri, which does nothing where nothing is signed */
    return link;
}

void registers_from_context(struct registers *registers, const ucontext_t *context);

/* Where the kernel saved a register, from the stack pointer that a signal handler returns with. */
size_t register_offset_in_signal_frame(int number);

/* The caller's registers as they will be when this returns. */
void registers_of_caller(struct registers *registers);

#endif
