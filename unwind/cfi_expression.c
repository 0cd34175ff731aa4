#include "unwind/cfi_expression.h"

#include "unwind/eh_frame.h"

enum {
    DW_OP_addr = 0x03,
    DW_OP_deref = 0x06,
    DW_OP_const1u = 0x08, /* then 1s, 2u, 2s and so on */
    DW_OP_const8s = 0x0f,
    DW_OP_constu = 0x10,
    DW_OP_consts = 0x11,
    DW_OP_dup = 0x12,
    DW_OP_drop = 0x13,
    DW_OP_over = 0x14,
    DW_OP_pick = 0x15,
    DW_OP_swap = 0x16,
    DW_OP_rot = 0x17,
    DW_OP_abs = 0x19,
    DW_OP_and = 0x1a,
    DW_OP_div = 0x1b,
    DW_OP_minus = 0x1c,
    DW_OP_mod = 0x1d,
    DW_OP_mul = 0x1e,
    DW_OP_neg = 0x1f,
    DW_OP_not = 0x20,
    DW_OP_or = 0x21,
    DW_OP_plus = 0x22,
    DW_OP_plus_uconst = 0x23,
    DW_OP_shl = 0x24,
    DW_OP_shr = 0x25,
    DW_OP_shra = 0x26,
    DW_OP_xor = 0x27,
    DW_OP_bra = 0x28,
    DW_OP_eq = 0x29,
    DW_OP_ge = 0x2a,
    DW_OP_gt = 0x2b,
    DW_OP_le = 0x2c,
    DW_OP_lt = 0x2d,
    DW_OP_ne = 0x2e,
    DW_OP_skip = 0x2f,
    DW_OP_lit0 = 0x30,
    DW_OP_lit31 = 0x4f,
    DW_OP_reg0 = 0x50,
    DW_OP_reg31 = 0x6f,
    DW_OP_breg0 = 0x70,
    DW_OP_breg31 = 0x8f,
    DW_OP_regx = 0x90,
    DW_OP_bregx = 0x92,
    DW_OP_deref_size = 0x94,
    DW_OP_nop = 0x96,
};

struct machine {
    struct bytes expression;
    struct cursor code;
    const struct cfi_frame *frame;
    enum cfi_status status;
    unsigned depth;
    uintptr_t stack[EXPRESSION_DEPTH_MAX];
};

enum cfi_status cfi_register_plus(const struct cfi_frame *frame, uint64_t number, int64_t offset,
                                  uintptr_t *result)
{
    if (number >= REGISTER_COUNT)
        return CFI_MALFORMED;
    if (!(frame->registers->known & REGISTER_BIT(number)))
        return CFI_UNKNOWN_REGISTER;
    *result = frame->registers->value[number] + offset;
    return CFI_OK;
}

static uintptr_t fail(struct machine *machine, enum cfi_status status)
{
    if (machine->status == CFI_OK)
        machine->status = status;
    return 0;
}

static void push(struct machine *machine, uintptr_t value)
{
    if (machine->depth < EXPRESSION_DEPTH_MAX)
        machine->stack[machine->depth++] = value;
    else
        fail(machine, CFI_MALFORMED);
}

static uintptr_t pop(struct machine *machine)
{
    return machine->depth ? machine->stack[--machine->depth] : fail(machine, CFI_MALFORMED);
}

static uintptr_t pick(struct machine *machine, unsigned below_top)
{
    if (below_top >= machine->depth)
        return fail(machine, CFI_MALFORMED);
    return machine->stack[machine->depth - 1 - below_top];
}

static uintptr_t read_constant(struct cursor *code, unsigned kind)
{
    size_t size = (size_t)1 << kind / 2;
    uintptr_t sign = kind % 2 ? (uintptr_t)1 << (8 * size - 1) : 0;
    return (cursor_fixed(code, size) ^ sign) - sign;
}

static uintptr_t read_register(struct machine *machine, uint64_t number, bool has_offset)
{
    uintptr_t value = 0;
    int64_t offset = has_offset ? cursor_signed_varint(&machine->code) : 0;
    fail(machine, cfi_register_plus(machine->frame, number, offset, &value));
    return value;
}

static uintptr_t dereference(struct machine *machine, size_t size)
{
    uintptr_t word, address = pop(machine);
    if (machine->status != CFI_OK || !machine->frame->read(machine->frame->memory, address, &word))
        return fail(machine, CFI_UNREADABLE);
    return size < sizeof word ? word & (((uintptr_t)1 << 8 * size) - 1) : word;
}

static uintptr_t combine(struct machine *machine, uint8_t opcode)
{
    uintptr_t right = pop(machine), left = pop(machine);
    switch (opcode) {
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_xor:
        return left ^ right;
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_div:
        if (right == UINTPTR_MAX) /* INTPTR_MIN / -1 would overflow */
            return -left;
        return right ? (uintptr_t)((intptr_t)left / (intptr_t)right) : fail(machine, CFI_MALFORMED);
    case DW_OP_mod:
        return right ? left % right : fail(machine, CFI_MALFORMED);
    case DW_OP_shra:
        return (intptr_t)left >> (right < 64 ? right : 63);
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_ge:
        return (intptr_t)left >= (intptr_t)right;
    case DW_OP_gt:
        return (intptr_t)left > (intptr_t)right;
    case DW_OP_le:
        return (intptr_t)left <= (intptr_t)right;
    case DW_OP_lt:
        return (intptr_t)left < (intptr_t)right;
    default:
        return fail(machine, CFI_MALFORMED);
    }
}

/* The value that an operation leaves on the stack. */
static uintptr_t compute(struct machine *machine, uint8_t opcode)
{
    struct cursor *code = &machine->code;
    switch (opcode) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return opcode - DW_OP_lit0;
    case DW_OP_const1u ... DW_OP_const8s:
        return read_constant(code, opcode - DW_OP_const1u);
    case DW_OP_constu:
        return cursor_varint(code);
    case DW_OP_consts:
        return cursor_signed_varint(code);
    case DW_OP_breg0 ... DW_OP_breg31:
        return read_register(machine, opcode - DW_OP_breg0, true);
    case DW_OP_reg0 ... DW_OP_reg31: /* not for CFI, says DWARF, but libgcc takes these */
        return read_register(machine, opcode - DW_OP_reg0, false);
    case DW_OP_regx:
    case DW_OP_bregx:
        return read_register(machine, cursor_varint(code), opcode == DW_OP_bregx);
    case DW_OP_addr:
        return cursor_fixed(code, WORD_SIZE);
    case DW_OP_abs:
        return (intptr_t)pick(machine, 0) < 0 ? -pop(machine) : pop(machine);
    case DW_OP_deref:
        return dereference(machine, WORD_SIZE);
    case DW_OP_deref_size:
        return dereference(machine, cursor_fixed(code, 1));
    case DW_OP_dup:
        return pick(machine, 0);
    case DW_OP_over:
        return pick(machine, 1);
    case DW_OP_pick:
        return pick(machine, cursor_fixed(code, 1));
    case DW_OP_neg:
        return -pop(machine);
    case DW_OP_not:
        return ~pop(machine);
    case DW_OP_plus_uconst:
        return pop(machine) + cursor_varint(code);
    default:
        return combine(machine, opcode);
    }
}

static void branch(struct machine *machine, bool taken)
{
    int16_t distance = (int16_t)cursor_fixed(&machine->code, 2);
    if (taken && !machine->code.failed) {
        size_t target = machine->expression.size - machine->code.left + distance;
        machine->code = cursor_over(machine->expression);
        cursor_take(&machine->code, target);
    }
}

static void execute(struct machine *machine, uint8_t opcode)
{
    if (opcode == DW_OP_skip || opcode == DW_OP_bra) {
        branch(machine, opcode == DW_OP_skip || pop(machine));
    } else if (opcode == DW_OP_swap) {
        uintptr_t top = pop(machine), second = pop(machine);
        push(machine, top);
        push(machine, second);
    } else if (opcode == DW_OP_rot) {
        uintptr_t top = pop(machine), second = pop(machine), third = pop(machine);
        push(machine, top);
        push(machine, third);
        push(machine, second);
    } else if (opcode == DW_OP_drop) {
        pop(machine);
    } else if (opcode != DW_OP_nop) {
        push(machine, compute(machine, opcode));
    }
}

enum cfi_status cfi_evaluate(struct bytes expression, const struct cfi_frame *frame,
                             const uintptr_t *cfa, uintptr_t *result)
{
    struct machine machine = {expression, cursor_over(expression), frame, CFI_OK, 0, {0}};
    if (cfa)
        push(&machine, *cfa);
    for (int count = 0; machine.code.left && machine.status == CFI_OK; count++) {
        if (count == EXPRESSION_OPERATIONS_MAX)
            return CFI_MALFORMED;
        execute(&machine, cursor_fixed(&machine.code, 1));
    }
    *result = pop(&machine);
    return machine.code.failed ? CFI_MALFORMED : machine.status;
}
