#include "unwind/cfi_step.h"

static enum cfi_status find_cfa(const struct cfi *cfi, const struct cfi_frame *frame,
                                uintptr_t *cfa)
{
    struct cfi_rule rule = cfi->row.cfa;
    if (rule.how == CFI_IS_EXPRESSION)
        return cfi_evaluate(cfi_expression_of(cfi, rule), frame, NULL, cfa);
    return cfi_register_plus(frame, rule.operand, cfi->row.cfa_offset, cfa);
}

static enum cfi_status recover(const struct cfi *cfi, const struct cfi_frame *frame, uintptr_t cfa,
                               int number, uintptr_t *value)
{
    int column = number == REGISTER_PC ? (int)cfi->fde.return_register : number;
    struct cfi_rule rule = cfi->row.registers[column];
    enum cfi_status status = CFI_OK;
    switch (rule.how) {
    case CFI_SAME:
        *value = cfa;
        if (number == REGISTER_SP)
            return CFI_OK;
        /*
         * A scratch register is passed on too. A caller's rule uses one only if this callee
         * preserves it.
         */
        return column == REGISTER_PC ? CFI_MALFORMED : cfi_register_plus(frame, column, 0, value);
    case CFI_IN_REGISTER:
        return cfi_register_plus(frame, rule.operand, 0, value);
    case CFI_AT_OFFSET:
    case CFI_IS_OFFSET:
        *value = cfa + rule.operand;
        break;
    case CFI_AT_EXPRESSION:
    case CFI_IS_EXPRESSION:
        status = cfi_evaluate(cfi_expression_of(cfi, rule), frame, &cfa, value);
        break;
    default:
        return CFI_MALFORMED;
    }
    bool is_saved = rule.how == CFI_AT_OFFSET || rule.how == CFI_AT_EXPRESSION;
    if (status == CFI_OK && is_saved && !frame->read(frame->memory, *value, value))
        return CFI_UNREADABLE;
    return status;
}

enum cfi_status cfi_step(const struct cfi *cfi, const struct cfi_frame *frame,
                         struct registers *caller)
{
    uintptr_t cfa;
    enum cfi_status status = find_cfa(cfi, frame, &cfa);
    if (status != CFI_OK)
        return status;
    caller->known = 0;
    for (int number = 0; number < REGISTER_COUNT; number++) {
        status = recover(cfi, frame, cfa, number, &caller->value[number]);
        if (status == CFI_OK)
            caller->known |= REGISTER_BIT(number);
        else if (REGISTERS_OF_FRAME & REGISTER_BIT(number))
            return status;
    }
    return CFI_OK;
}
