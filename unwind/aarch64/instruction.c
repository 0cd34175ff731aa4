/* The encodings are those of chapter C4 of Arm's architecture reference manual. */
#include "unwind/instruction.h"

#include "unwind/processor.h"

#define ZERO_REGISTER 31 /* where that number does not mean sp */
#define NOP           0xd503201f
#define MOV_X8_EXIT   0xd2800ba8
#define BR_X17        0xd61f0220 /* by convention, only stubs and tail calls jump so */
#define PUSH_X16_X30  0xa9bf7bf0 /* opens the first entry of a PLT; lazy binding undoes it */
#define SVC_0         0xd4000001

static uint32_t field(uint32_t word, unsigned first, unsigned count)
{
    return word >> first & ((1u << count) - 1);
}

static intptr_t signed_field(uint32_t word, unsigned first, unsigned count)
{
    return (int32_t)(word << (32 - first - count)) >> (32 - count);
}

static bool matches(uint32_t word, uint32_t mask, uint32_t pattern)
{
    return (word & mask) == pattern;
}

static void clobber(struct instruction *instruction, unsigned number)
{
    instruction_add_effect(instruction, EFFECT_CLOBBER, number, 0, 0);
}

static enum flow describe_return(struct instruction *instruction, unsigned number)
{
    instruction_add_effect(instruction, EFFECT_SET, REGISTER_PC, number, 0);
    return FLOW_RETURN;
}

static enum flow describe_control(struct instruction *instruction, uint32_t word, uintptr_t address)
{
    enum flow flow = FLOW_BRANCH;
    if (matches(word, 0x7c000000, 0x14000000)) { /* b and bl */
        instruction->target = address + INSTRUCTION_SIZE * signed_field(word, 0, 26);
        flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
    } else if (matches(word, 0xff000000, 0x54000000) || matches(word, 0x7e000000, 0x34000000)) {
        instruction->target = address + INSTRUCTION_SIZE * signed_field(word, 5, 19); /* b.c, cbz */
    } else if (matches(word, 0x7e000000, 0x36000000)) {                               /* tbz */
        instruction->target = address + INSTRUCTION_SIZE * signed_field(word, 5, 14);
    } else if (matches(word, 0xfe000000, 0xd6000000)) { /* to a register, which may be signed */
        unsigned operation = field(word, 21, 3), number = field(word, 5, 5);
        if (operation == 2)
            return describe_return(instruction, number == ZERO_REGISTER ? REGISTER_LINK : number);
        flow = operation == 1 ? FLOW_CALL : FLOW_COMPUTED_JUMP;
    } else if (matches(word, 0xff000000, 0xd4000000)) { /* svc, brk and the like */
        flow = word == SVC_0 ? FLOW_NEXT : FLOW_TRAP;
    } else { /* hints, among them those that sign x30, and system registers */
        flow = word == NOP || matches(word, 0xffffff3f, 0xd503241f) ? FLOW_PADDING : FLOW_NEXT;
    }
    if (flow == FLOW_CALL)
        clobber(instruction, REGISTER_LINK);
    return flow;
}

static void transfer(struct instruction *instruction, bool is_load, unsigned number, unsigned base,
                     int32_t offset)
{
    if (number != ZERO_REGISTER)
        instruction_add_effect(instruction, is_load ? EFFECT_LOAD : EFFECT_STORE, number, base,
                               offset);
}

/* Only whole general registers are followed, but any access may move its base. */
static void describe_access(struct instruction *instruction, uint32_t word)
{
    enum {
        POST_INDEXED = 1,
        PRE_INDEXED = 3
    };
    unsigned first = field(word, 0, 5), base = field(word, 5, 5), size = word >> 30, mode = 0;
    bool is_vector = field(word, 26, 1), is_load = field(word, 22, 1);
    bool is_pair = matches(word, 0x38000000, 0x28000000);
    bool is_whole = !is_vector && (is_pair ? size == 2 : size == 3 && !field(word, 23, 1));
    int32_t offset;
    if (is_pair) {
        mode = field(word, 23, 2);
        offset = signed_field(word, 15, 7) * (4 << (is_vector ? size : size / 2));
    } else if (matches(word, 0x3b200000, 0x38000000)) {
        mode = field(word, 10, 2);
        offset = signed_field(word, 12, 9);
    } else if (matches(word, 0x3b000000, 0x39000000)) {
        offset = field(word, 10, 12) * WORD_SIZE;
    } else {
        return;
    }
    int32_t place = mode == POST_INDEXED ? 0 : offset;
    if (is_whole && is_pair && first == base) /* so that the base is loaded last */
        transfer(instruction, is_load, field(word, 10, 5), base, place + WORD_SIZE);
    if (is_whole)
        transfer(instruction, is_load, first, base, place);
    if (is_whole && is_pair && first != base)
        transfer(instruction, is_load, field(word, 10, 5), base, place + WORD_SIZE);
    if (mode == POST_INDEXED || mode == PRE_INDEXED)
        instruction_add_effect(instruction, EFFECT_SET, base, base, offset);
}

static void describe_arithmetic(struct instruction *instruction, uint32_t word)
{
    unsigned result = field(word, 0, 5), source = field(word, 5, 5), other = field(word, 16, 5);
    if (matches(word, 0xbf800000, 0x91000000)) { /* add and sub of a constant, and mov with sp */
        int32_t amount = field(word, 10, 12) << (field(word, 22, 1) ? 12 : 0);
        instruction_add_effect(instruction, EFFECT_SET, result, source,
                               field(word, 30, 1) ? -amount : amount);
    } else if (result == ZERO_REGISTER) {
        /* Here it is sp only for add or sub of a register, `and` with a constant, and addvl. */
        if (matches(word, 0x3fe00000, 0x0b200000) || matches(word, 0x7f800000, 0x12000000) ||
            matches(word, 0xffa0f000, 0x04205000))
            clobber(instruction, REGISTER_SP);
    } else if (matches(word, 0xffe0ffe0, 0xaa0003e0) && other != ZERO_REGISTER) { /* mov */
        instruction_add_effect(instruction, EFFECT_SET, result, other, 0);
    } else if (matches(word, 0x1c000000, 0x10000000) || matches(word, 0x0e000000, 0x0a000000)) {
        clobber(instruction, result);
    }
}

/* adrp x16, page; ldr x17, [x16, offset]; add x16, x16, offset; br x17. Gives the slot, or 0. */
static uintptr_t slot_of_stub(const uint32_t words[static 4], uintptr_t address)
{
    if (!matches(words[0], 0x9f00001f, 0x90000010) || !matches(words[1], 0xffc003ff, 0xf9400211) ||
        words[3] != BR_X17)
        return 0;
    intptr_t pages = signed_field(words[0], 5, 19) * 4 + field(words[0], 29, 2);
    return (address & -PAGE_BYTES) + pages * PAGE_BYTES +
           field(words[1], 10, 12) * sizeof(uintptr_t);
}

void instruction_decode(struct bytes code, uintptr_t address, struct instruction *instruction)
{
    struct cursor cursor = cursor_over(code);
    uint32_t words[4];
    for (int index = 0; index < 4; index++)
        words[index] = cursor_fixed(&cursor, INSTRUCTION_SIZE);
    uint32_t word = words[0];
    instruction->size = INSTRUCTION_SIZE;
    instruction->effect_count = 0;
    instruction->target = slot_of_stub(words, address);
    instruction->flow = FLOW_NEXT;
    if (code.size < INSTRUCTION_SIZE || address % INSTRUCTION_SIZE)
        instruction->flow = FLOW_UNKNOWN;
    else if (instruction->target || word == BR_X17 || word == PUSH_X16_X30)
        instruction->flow = describe_return(instruction, REGISTER_LINK);
    else if (word >> 16 == 0 || (word == MOV_X8_EXIT && words[1] == SVC_0)) /* udf, or the end */
        instruction->flow = FLOW_TRAP;
    else if (matches(word, 0x1c000000, 0x14000000))
        instruction->flow = describe_control(instruction, word, address);
    else if (matches(word, 0x0a000000, 0x08000000))
        describe_access(instruction, word);
    else
        describe_arithmetic(instruction, word);
}
