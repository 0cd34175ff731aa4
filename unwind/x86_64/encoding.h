/* Splits an x86-64 instruction into its fields, as volume 2 of Intel's manual lays them out. */
#ifndef UNWIND_X86_64_ENCODING_H
#define UNWIND_X86_64_ENCODING_H

#include "format/cursor.h"

/* An opcode is its map times 0x100 plus its byte: 0x0f 0x05 is 0x105. */
#define OPCODE_VECTOR 0x800 /* added if it has a VEX or EVEX prefix */

enum operand_kind {
    OPERAND_REGISTER,
    OPERAND_BASED,    /* in memory, at a register plus the displacement */
    OPERAND_RELATIVE, /* at the next instruction plus the displacement */
    OPERAND_OTHER,
};

/* Registers are numbered as the instruction set has them. */
struct encoding {
    uint16_t opcode;
    uint8_t size;
    bool is_wide;    /* its operands have 64 bits */
    uint8_t reg;     /* the register in ModRM's middle field, or more of the opcode */
    uint8_t rm;      /* the other register: in ModRM, in SIB, or in the opcode's low bits */
    uint8_t rm_kind; /* an enum operand_kind */
    int32_t displacement;
    int32_t immediate;
};

/* False if the instruction is cut short, or does not exist in 64-bit mode. */
bool encoding_parse(struct bytes code, struct encoding *encoding);

#endif
