#include "unwind/cfi.h"

enum {
    DW_CFA_nop = 0x00,
    DW_CFA_set_loc = 0x01,
    DW_CFA_advance_loc1 = 0x02,
    DW_CFA_advance_loc2 = 0x03,
    DW_CFA_advance_loc4 = 0x04,
    DW_CFA_offset_extended = 0x05,
    DW_CFA_restore_extended = 0x06,
    DW_CFA_undefined = 0x07,
    DW_CFA_same_value = 0x08,
    DW_CFA_register = 0x09,
    DW_CFA_remember_state = 0x0a,
    DW_CFA_restore_state = 0x0b,
    DW_CFA_def_cfa = 0x0c,
    DW_CFA_def_cfa_register = 0x0d,
    DW_CFA_def_cfa_offset = 0x0e,
    DW_CFA_def_cfa_expression = 0x0f,
    DW_CFA_expression = 0x10,
    DW_CFA_offset_extended_sf = 0x11,
    DW_CFA_def_cfa_sf = 0x12,
    DW_CFA_def_cfa_offset_sf = 0x13,
    DW_CFA_val_offset = 0x14,
    DW_CFA_val_offset_sf = 0x15,
    DW_CFA_val_expression = 0x16,
    DW_CFA_AARCH64_negate_ra_state = 0x2d,
    DW_CFA_GNU_args_size = 0x2e,
    DW_CFA_GNU_negative_offset_extended = 0x2f,
    /* These three carry an operand in their low bits. */
    DW_CFA_advance_loc = 0x40,
    DW_CFA_offset = 0x80,
    DW_CFA_restore = 0xc0,
    EMBEDDED_OPERAND = 0x3f,
};

static struct cfi_rule make_rule(struct cursor *code, enum cfi_how how, int64_t operand)
{
    if (operand != (int32_t)operand)
        cursor_fail(code);
    return (struct cfi_rule){how, 0, (int32_t)operand};
}

static struct cfi_rule read_expression(const struct cfi *cfi, struct cursor *code, enum cfi_how how)
{
    struct bytes expression = cursor_string(code);
    struct cfi_rule rule = make_rule(code, how, expression.data - cfi->fde.instructions.data);
    if (expression.size > UINT16_MAX)
        cursor_fail(code);
    rule.expression_size = expression.size;
    return rule;
}

static int64_t scaled(const struct cfi *cfi, uint64_t factor)
{
    return factor * cfi->fde.data_alignment;
}

/* Reads the operands that follow the register's number. */
static struct cfi_rule read_rule(const struct cfi *cfi, struct cursor *code, uint8_t opcode,
                                 uint64_t number)
{
    switch (opcode) {
    case DW_CFA_offset:
    case DW_CFA_offset_extended:
        return make_rule(code, CFI_AT_OFFSET, scaled(cfi, cursor_varint(code)));
    case DW_CFA_offset_extended_sf:
        return make_rule(code, CFI_AT_OFFSET, scaled(cfi, cursor_signed_varint(code)));
    case DW_CFA_GNU_negative_offset_extended:
        return make_rule(code, CFI_AT_OFFSET, scaled(cfi, -cursor_varint(code)));
    case DW_CFA_val_offset:
        return make_rule(code, CFI_IS_OFFSET, scaled(cfi, cursor_varint(code)));
    case DW_CFA_val_offset_sf:
        return make_rule(code, CFI_IS_OFFSET, scaled(cfi, cursor_signed_varint(code)));
    case DW_CFA_register:
        return make_rule(code, CFI_IN_REGISTER, cursor_varint(code));
    case DW_CFA_expression:
        return read_expression(cfi, code, CFI_AT_EXPRESSION);
    case DW_CFA_val_expression:
        return read_expression(cfi, code, CFI_IS_EXPRESSION);
    case DW_CFA_restore:
    case DW_CFA_restore_extended:
        return cfi->initial.registers[number % REGISTER_COUNT];
    case DW_CFA_undefined:
        return make_rule(code, CFI_UNDEFINED, 0);
    case DW_CFA_same_value:
        return make_rule(code, CFI_SAME, 0);
    default:
        cursor_fail(code);
        return make_rule(code, CFI_SAME, 0);
    }
}

/* Rules for vector registers and the like are read and dropped. */
static void set_rule(struct cfi *cfi, struct cursor *code, uint8_t opcode, uint64_t number)
{
    struct cfi_rule rule = read_rule(cfi, code, opcode, number);
    if (number < REGISTER_COUNT)
        cfi->row.registers[number] = rule;
}

static void change_row(struct cfi *cfi, struct cursor *code, uint8_t opcode)
{
    struct cfi_row *row = &cfi->row;
    switch (opcode) {
    case DW_CFA_nop:
    case DW_CFA_AARCH64_negate_ra_state: /* every return address is stripped, signed or not */
        break;
    case DW_CFA_GNU_args_size:
        cursor_varint(code);
        break;
    case DW_CFA_def_cfa_register:
        row->cfa = make_rule(code, CFI_IN_REGISTER, cursor_varint(code));
        break;
    case DW_CFA_def_cfa:
        row->cfa = make_rule(code, CFI_IN_REGISTER, cursor_varint(code));
        __attribute__((fallthrough));
    case DW_CFA_def_cfa_offset:
        row->cfa_offset = cursor_varint(code);
        break;
    case DW_CFA_def_cfa_sf:
        row->cfa = make_rule(code, CFI_IN_REGISTER, cursor_varint(code));
        __attribute__((fallthrough));
    case DW_CFA_def_cfa_offset_sf:
        row->cfa_offset = scaled(cfi, cursor_signed_varint(code));
        break;
    case DW_CFA_def_cfa_expression:
        row->cfa = read_expression(cfi, code, CFI_IS_EXPRESSION);
        break;
    case DW_CFA_remember_state:
        if (cfi->remembered_count < CFI_REMEMBERED_MAX)
            cfi->remembered[cfi->remembered_count++] = *row;
        else
            cursor_fail(code);
        break;
    case DW_CFA_restore_state:
        if (cfi->remembered_count)
            *row = cfi->remembered[--cfi->remembered_count];
        else
            cursor_fail(code);
        break;
    default:
        if (opcode >= DW_CFA_offset)
            set_rule(cfi, code, opcode & ~EMBEDDED_OPERAND, opcode & EMBEDDED_OPERAND);
        else
            set_rule(cfi, code, opcode, cursor_varint(code));
    }
}

static bool starts_row(uint8_t opcode)
{
    return (opcode & ~EMBEDDED_OPERAND) == DW_CFA_advance_loc ||
           (opcode >= DW_CFA_set_loc && opcode <= DW_CFA_advance_loc4);
}

static uintptr_t read_row_start(const struct cfi *cfi, struct cursor *code, uint8_t opcode)
{
    if (opcode == DW_CFA_set_loc)
        return eh_frame_pointer(cfi->fde.instructions, code, cfi->fde.pointer_encoding);
    uint64_t advance = opcode == DW_CFA_advance_loc1   ? cursor_fixed(code, 1)
                       : opcode == DW_CFA_advance_loc2 ? cursor_fixed(code, 2)
                       : opcode == DW_CFA_advance_loc4 ? cursor_fixed(code, 4)
                                                       : (uint64_t)(opcode & EMBEDDED_OPERAND);
    return cfi->row_start + advance * cfi->fde.code_alignment;
}

static bool run_until(struct cfi *cfi, struct cursor code, uintptr_t pc)
{
    while (code.left) {
        uint8_t opcode = cursor_fixed(&code, 1);
        if (!starts_row(opcode)) {
            change_row(cfi, &code, opcode);
            continue;
        }
        uintptr_t next = read_row_start(cfi, &code, opcode);
        if (next < cfi->row_start)
            return false;
        if (next > pc) {
            cfi->row_end = next < cfi->row_end ? next : cfi->row_end;
            break;
        }
        cfi->row_start = next;
    }
    return !code.failed;
}

bool cfi_run(struct cfi *cfi, uintptr_t pc)
{
    cfi->row_start = cfi->fde.start;
    cfi->row_end = cfi->fde.start + cfi->fde.size;
    if (pc < cfi->row_start || pc >= cfi->row_end || cfi->fde.return_register >= REGISTER_COUNT)
        return false;
    cfi->remembered_count = 0;
    cfi->row = cfi->initial = (struct cfi_row){.cfa.how = CFI_UNDEFINED};
    if (!run_until(cfi, cursor_over(cfi->fde.common_instructions), UINTPTR_MAX) ||
        cfi->row_start != cfi->fde.start)
        return false;
    cfi->initial = cfi->row;
    return run_until(cfi, view_cursor(cfi->fde.instructions), pc) &&
           cfi->row.cfa.how != CFI_UNDEFINED;
}
