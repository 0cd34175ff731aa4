#include "unwind/x86_64/encoding.h"

enum {
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8,
};

/*
 * What follows each opcode of the first two maps, sixteen to a row.
 *   .  nothing          m  ModRM           M  ModRM and a byte    Z  ModRM and 2 or 4 bytes
 *   1 2 3 4  bytes      z  2 or 4 bytes    v  2, 4 or 8 bytes     a  an address
 *   t  ModRM, and an immediate if it is TEST    p  it is a prefix    x  it does not exist
 */
static const char forms[] = "mmmm1zxxmmmm1zx."
                            "mmmm1zxxmmmm1zxx"
                            "mmmm1zpxmmmm1zpx"
                            "mmmm1zpxmmmm1zpx"
                            "pppppppppppppppp"
                            "................"
                            "xx.mppppzZ1M...."
                            "1111111111111111"
                            "MZxMmmmmmmmmmmmm"
                            "..........x....."
                            "aaaa....1z......"
                            "11111111vvvvvvvv"
                            "MM2...MZ3.2..1x."
                            "mmmmxxx.mmmmmmmm"
                            "1111111144x1...."
                            "p.pp..tt......mm"
                            /* After 0x0f. */
                            "mmmmx.....x.xm.M"
                            "mmmmmmmmmmmmmmmm"
                            "mmmmxxxxmmmmmmmm"
                            "......x..x.xxxxx"
                            "mmmmmmmmmmmmmmmm"
                            "mmmmmmmmmmmmmmmm"
                            "mmmmmmmmmmmmmmmm"
                            "MMMMmmm.mmmmmmmm"
                            "4444444444444444"
                            "mmmmmmmmmmmmmmmm"
                            "...mMmmm...mMmmm"
                            "mmmmmmmmmmMmmmmm"
                            "mmMmMMMm........"
                            "mmmmmmmmmmmmmmmm"
                            "mmmmmmmmmmmmmmmm"
                            "mmmmmmmmmmmmmmmm";

struct prefixes {
    uint8_t rex;
    bool has_short_operands;
    bool has_short_address;
    bool has_segment;
};

static uint8_t take_byte(struct cursor *code)
{
    return cursor_fixed(code, 1);
}

static int32_t take_signed(struct cursor *code, size_t size)
{
    if (size == 1)
        return (int8_t)take_byte(code);
    if (size == 4)
        return (int32_t)cursor_fixed(code, 4);
    cursor_take(code, size);
    return 0;
}

/* Returns the first byte that is not a prefix. */
static uint8_t take_prefixes(struct cursor *code, struct prefixes *prefixes)
{
    uint8_t byte;
    while (forms[byte = take_byte(code)] == 'p') {
        prefixes->rex = (byte & 0xf0) == 0x40 ? byte : 0;
        prefixes->has_short_operands |= byte == 0x66;
        prefixes->has_short_address |= byte == 0x67;
        prefixes->has_segment |= byte == 0x64 || byte == 0x65;
    }
    return byte;
}

static uint16_t take_opcode(struct cursor *code, uint8_t first)
{
    unsigned map = 1;
    switch (first) {
    case 0x0f:
        first = take_byte(code);
        if (first == 0x38 || first == 0x3a)
            return (first == 0x38 ? 0x200 : 0x300) + take_byte(code);
        return 0x100 + first;
    case 0x62: /* EVEX */
    case 0xc4: /* VEX */
        map = take_byte(code) & 7;
        cursor_take(code, first == 0x62);
        __attribute__((fallthrough));
    case 0xc5: /* short VEX */
        cursor_take(code, 1);
        return OPCODE_VECTOR + map * 0x100 + take_byte(code);
    default:
        return first;
    }
}

static char form_of(uint16_t opcode)
{
    unsigned plain = opcode % OPCODE_VECTOR, map = plain / 0x100;
    if (map > 1)
        return map == 3 ? 'M' : 'm';
    return opcode >= OPCODE_VECTOR && !map ? 'x' : forms[plain];
}

static void take_operands(struct cursor *code, struct prefixes prefixes, struct encoding *encoding)
{
    uint8_t modrm = take_byte(code), mode = modrm >> 6, base = modrm & 7;
    bool has_sib = mode != 3 && base == 4;
    bool is_plain = !prefixes.has_segment && !prefixes.has_short_address;
    if (has_sib) {
        uint8_t sib = take_byte(code);
        base = sib & 7;
        is_plain &= (sib >> 3 & 7) == 4 && !(prefixes.rex & REX_X); /* no index */
    }
    bool has_no_base = mode == 0 && base == 5;
    encoding->reg = (modrm >> 3 & 7) + (prefixes.rex & REX_R ? 8 : 0);
    encoding->rm = base + (prefixes.rex & REX_B ? 8 : 0);
    encoding->rm_kind = mode == 3                               ? OPERAND_REGISTER
                        : !is_plain || (has_no_base && has_sib) ? OPERAND_OTHER
                        : has_no_base                           ? OPERAND_RELATIVE
                                                                : OPERAND_BASED;
    encoding->displacement = take_signed(code, mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

static size_t immediate_size(char form, struct prefixes prefixes, const struct encoding *encoding)
{
    size_t full = prefixes.has_short_operands && !encoding->is_wide ? 2 : 4;
    switch (form) {
    case '1' ... '4':
        return form - '0';
    case 'M':
        return 1;
    case 'z':
    case 'Z':
        return full;
    case 'v':
        return encoding->is_wide ? 8 : full;
    case 'a':
        return prefixes.has_short_address ? 4 : 8;
    case 't':
        return encoding->reg % 8 > 1 ? 0 : encoding->opcode & 1 ? full : 1;
    default:
        return 0;
    }
}

bool encoding_parse(struct bytes bytes, struct encoding *encoding)
{
    struct cursor code = cursor_over(bytes);
    struct prefixes prefixes = {0};
    uint16_t opcode = take_opcode(&code, take_prefixes(&code, &prefixes));
    char form = form_of(opcode);
    *encoding = (struct encoding){.opcode = opcode,
                                  .is_wide = prefixes.rex & REX_W,
                                  .rm = opcode % 8 + (prefixes.rex & REX_B ? 8 : 0)};
    if (form == 'm' || form == 'M' || form == 'Z' || form == 't')
        take_operands(&code, prefixes, encoding);
    encoding->immediate = take_signed(&code, immediate_size(form, prefixes, encoding));
    encoding->size = bytes.size - code.left;
    bool is_xop = opcode == 0x8f && encoding->reg % 8; /* AMD's, which no processor has now */
    return !code.failed && form != 'x' && !is_xop;
}
