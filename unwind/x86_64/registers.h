/* The registers that a walk follows. With x86_64.c, this is all that is known of the processor. */
#ifndef UNWIND_X86_64_REGISTERS_H
#define UNWIND_X86_64_REGISTERS_H

#include "format/cursor.h"

#include <signal.h>
#include <ucontext.h>

/* As DWARF numbers them. */
enum {
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    REGISTER_PC = 16,
    REGISTER_COUNT
};

#define REGISTER_BIT(number) (1u << (number))
#define REGISTERS_ALL        (REGISTER_BIT(REGISTER_COUNT) - 1)
#define REGISTERS_OF_FRAME   (REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_PC))
#define REGISTERS_PRESERVED  0xf048u /* across a call: rbx, rbp, r12 to r15 */

#define WORD_SIZE       ((int)sizeof(uintptr_t))
#define PAGE_BYTES      ((uintptr_t)4096) /* the smallest unit of protection */
#define STACK_ALIGNMENT 16                /* at a call */
#define CALL_SIZE_MAX   7                 /* not counting prefixes */

struct registers {
    uintptr_t value[REGISTER_COUNT];
    uint32_t known; /* a REGISTER_BIT for each value that holds */
};

void registers_from_context(struct registers *registers, const ucontext_t *context);

/* The caller's registers as they will be when this returns. */
void registers_of_caller(struct registers *registers);

/* Whether the last instruction of `code` can be a call. */
bool code_ends_in_call(struct bytes code);

/* Where that call goes if it is direct, else 0. `code` must lie where it runs. */
uintptr_t code_call_target(struct bytes code);

/* Whether `code` ends as the function does that Go plants under every goroutine. */
bool code_ends_goroutine(struct bytes code);

/* Whether an instruction that points the frame pointer at a new frame may lie within `code`. */
bool code_sets_frame_pointer(struct bytes code);

/* Bytes from the stack pointer to the return address, if `code` starts by building a frame or by
 * returning; else -1. */
int code_return_slot(struct bytes code);

/* Whether valgrind runs this process. */
bool valgrind_is_running(void);

/* Mutes or unmutes this thread's valgrind errors. Without valgrind it does nothing. */
void valgrind_mute(bool mute);

#endif
