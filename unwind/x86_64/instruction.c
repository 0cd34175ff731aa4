#include "unwind/instruction.h"

#include "unwind/x86_64/encoding.h"
#include "unwind/x86_64/registers.h"

static unsigned dwarf_number(unsigned number)
{
    static const uint8_t first_eight[] = {0, 2, 1, 3, REGISTER_SP, REGISTER_FP, 4, 5};
    return number < 8 ? first_eight[number] : number;
}

static void clobber(struct instruction *instruction, unsigned number)
{
    instruction_add_effect(instruction, EFFECT_CLOBBER, dwarf_number(number), 0, 0);
}

static void clobber_rm(struct instruction *instruction, const struct encoding *fields)
{
    if (fields->rm_kind == OPERAND_REGISTER)
        clobber(instruction, fields->rm);
}

static void move_stack(struct instruction *instruction, int32_t distance)
{
    instruction_add_effect(instruction, EFFECT_SET, REGISTER_SP, REGISTER_SP, distance);
}

static void pop(struct instruction *instruction, unsigned subject, unsigned stack)
{
    instruction_add_effect(instruction, EFFECT_SET, REGISTER_SP, stack, WORD_SIZE);
    instruction_add_effect(instruction, EFFECT_LOAD, subject, REGISTER_SP, -WORD_SIZE);
}

/* MOV and LEA. */
static void describe_move(struct instruction *instruction, const struct encoding *fields)
{
    unsigned reg = dwarf_number(fields->reg), rm = dwarf_number(fields->rm);
    bool is_based = fields->is_wide && fields->rm_kind == OPERAND_BASED;
    bool is_copy = fields->is_wide && fields->rm_kind == OPERAND_REGISTER;
    bool writes_rm = fields->opcode == 0x89;
    if (is_copy) {
        instruction_add_effect(instruction, EFFECT_SET, writes_rm ? rm : reg, writes_rm ? reg : rm,
                               0);
    } else if (is_based) {
        enum effect_kind kind = writes_rm                ? EFFECT_STORE
                                : fields->opcode == 0x8b ? EFFECT_LOAD
                                                         : EFFECT_SET;
        instruction_add_effect(instruction, kind, reg, rm, fields->displacement);
    } else if (writes_rm) {
        clobber_rm(instruction, fields);
    } else {
        clobber(instruction, fields->reg);
    }
}

static void describe_immediate_arithmetic(struct instruction *instruction,
                                          const struct encoding *fields)
{
    enum {
        ADD = 0,
        SUB = 5,
        CMP = 7
    };
    unsigned operation = fields->reg % 8, rm = dwarf_number(fields->rm);
    if (fields->rm_kind != OPERAND_REGISTER || operation == CMP)
        return;
    uint32_t amount = fields->immediate;
    if (fields->is_wide && (operation == ADD || operation == SUB))
        instruction_add_effect(instruction, EFFECT_SET, rm, rm,
                               operation == ADD ? amount : -amount);
    else
        clobber(instruction, fields->rm);
}

/* Opcode 0xff, whose operation is in the middle field. */
static enum flow describe_indirect(struct instruction *instruction, const struct encoding *fields,
                                   uintptr_t next)
{
    enum {
        INC,
        DEC,
        CALL,
        JMP = 4,
        PUSH = 6
    };
    switch (fields->reg % 8) {
    case INC:
    case DEC:
        clobber_rm(instruction, fields);
        return FLOW_NEXT;
    case CALL:
        return FLOW_CALL;
    case JMP:
        if (fields->rm_kind != OPERAND_RELATIVE)
            return FLOW_COMPUTED_JUMP;
        instruction->target = next + fields->displacement;
        pop(instruction, REGISTER_PC, REGISTER_SP);
        return FLOW_RETURN;
    case PUSH:
        move_stack(instruction, -WORD_SIZE);
        return FLOW_NEXT;
    default:
        return FLOW_UNKNOWN;
    }
}

/* Writes to bytes and by vector instructions are left out: they never compute a stack pointer. */
static void describe_data(struct instruction *instruction, const struct encoding *fields)
{
    switch (fields->opcode) {
    case 0x00 ... 0x37: /* arithmetic */
        if (fields->opcode % 8 == 1)
            clobber_rm(instruction, fields);
        else if (fields->opcode % 8 == 3)
            clobber(instruction, fields->reg);
        break;
    case 0x50 ... 0x57: /* push */
        instruction_add_effect(instruction, EFFECT_STORE, dwarf_number(fields->rm), REGISTER_SP,
                               -WORD_SIZE);
        __attribute__((fallthrough));
    case 0x68: /* push a constant */
    case 0x6a:
    case 0x9c: /* pushf */
        move_stack(instruction, -WORD_SIZE);
        break;
    case 0x58 ... 0x5f:
        pop(instruction, dwarf_number(fields->rm), REGISTER_SP);
        break;
    case 0x8f: /* pop to memory */
    case 0x9d: /* popf */
        move_stack(instruction, WORD_SIZE);
        break;
    case 0xc9: /* leave */
        pop(instruction, REGISTER_FP, REGISTER_FP);
        break;
    case 0x81:
    case 0x83:
        describe_immediate_arithmetic(instruction, fields);
        break;
    case 0x89:
    case 0x8b:
    case 0x8d:
        describe_move(instruction, fields);
        break;
    case 0x87: /* xchg */
        clobber(instruction, fields->reg);
        __attribute__((fallthrough));
    case 0x91 ... 0x97: /* xchg with rax */
    case 0xb8 ... 0xbf: /* mov a constant */
    case 0xc7:
    case 0xc1: /* shifts */
    case 0xd1:
    case 0xd3:
        clobber_rm(instruction, fields);
        break;
    case 0xf7: /* not and neg, among others */
        if (fields->reg % 8 == 2 || fields->reg % 8 == 3)
            clobber_rm(instruction, fields);
        break;
    case 0x63:            /* movsxd */
    case 0x140 ... 0x14f: /* cmov */
    case 0x1b6 ... 0x1b7: /* movzx */
        clobber(instruction, fields->reg);
        break;
    default:
        break;
    }
}

static enum flow describe(struct instruction *instruction, const struct encoding *fields,
                          uintptr_t next)
{
    switch (fields->opcode) {
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
    case 0x180 ... 0x18f:
        instruction->target = next + fields->immediate;
        return FLOW_BRANCH;
    case 0xe8:
    case 0xe9:
    case 0xeb:
        instruction->target = next + fields->immediate;
        return fields->opcode == 0xe8 ? FLOW_CALL : FLOW_JUMP;
    case 0xc2:
    case 0xc3:
        pop(instruction, REGISTER_PC, REGISTER_SP);
        return FLOW_RETURN;
    case 0xff:
        return describe_indirect(instruction, fields, next);
    case 0x90:
    case 0x11e: /* endbr64 */
    case 0x11f:
        return FLOW_PADDING;
    case 0xcc:  /* int3 */
    case 0xf4:  /* hlt */
    case 0x10b: /* ud2 */
        return FLOW_TRAP;
    case 0xc8:          /* enter */
    case 0xca ... 0xcb: /* far returns */
    case 0xcf:
        return FLOW_UNKNOWN;
    default:
        describe_data(instruction, fields);
        return FLOW_NEXT;
    }
}

void instruction_decode(struct bytes code, uintptr_t address, struct instruction *instruction)
{
    static const uint8_t exit_thread[] = {0xb8, 60,   0,   0,
                                          0,    0x0f, 0x05}; /* mov $SYS_exit; syscall */
    struct encoding fields;
    bool is_known = encoding_parse(code, &fields);
    instruction->size = fields.size;
    instruction->effect_count = 0;
    instruction->target = 0;
    if (code.size >= sizeof exit_thread && !memcmp(code.data, exit_thread, sizeof exit_thread)) {
        instruction->flow = FLOW_TRAP;
        return;
    }
    instruction->flow =
        is_known ? describe(instruction, &fields, address + fields.size) : FLOW_UNKNOWN;
}
