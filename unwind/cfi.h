/*
 * Runs DWARF call frame instructions, to learn where a function keeps its caller's registers at
 * one address. It reads only the entry's bytes, each of them once.
 */
#ifndef UNWIND_CFI_H
#define UNWIND_CFI_H

#include "unwind/eh_frame.h"
#include "unwind/processor.h"

/* The deepest nesting of DW_CFA_remember_state. Compilers use one level. */
#define CFI_REMEMBERED_MAX 8

/* The CFA, or canonical frame address, is the stack pointer before the call. */
enum cfi_how {
    CFI_SAME,
    CFI_UNDEFINED,
    CFI_AT_OFFSET,     /* saved at the CFA plus `operand` */
    CFI_IS_OFFSET,     /* it is that sum itself */
    CFI_IN_REGISTER,   /* it is in the register numbered `operand` */
    CFI_AT_EXPRESSION, /* saved where an expression says */
    CFI_IS_EXPRESSION, /* it is the expression's value */
};

struct cfi_rule {
    uint16_t how;
    uint16_t expression_size;
    int32_t operand; /* for an expression, its offset from the entry's instructions */
};

struct cfi_row {
    struct cfi_rule cfa; /* in a register, plus `cfa_offset`; or else an expression's value */
    int64_t cfa_offset;
    struct cfi_rule registers[REGISTER_COUNT];
};

/* The state of one run of CFI. It is too large for a signal handler's stack. */
struct cfi {
    struct fde fde;
    uintptr_t row_start; /* the addresses that the row holds for */
    uintptr_t row_end;
    struct cfi_row row;
    struct cfi_row initial;
    size_t remembered_count;
    struct cfi_row remembered[CFI_REMEMBERED_MAX];
};

/* Fills in the row for `pc` from `cfi->fde`. False if that does not cover it, or is malformed. */
bool cfi_run(struct cfi *cfi, uintptr_t pc);

static inline struct cfi_rule cfi_return_rule(const struct cfi *cfi)
{
    return cfi->row.registers[cfi->fde.return_register];
}

static inline struct bytes cfi_expression_of(const struct cfi *cfi, struct cfi_rule rule)
{
    return bytes_of(cfi->fde.instructions.data + rule.operand, rule.expression_size);
}

#endif
