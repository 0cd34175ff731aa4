#include "unwind/python/code.h"

#define STATE_COMPACT 0x08 /* after the three bits of the kind, which is a character's size */
#define STATE_ASCII   0x10

/* Bounds the read of a line table whose size is corrupt. A module of 100,000 lines fits. */
#define LINE_TABLE_SIZE_MAX (4u << 20)

bool python_is_code(struct python_reader *reader, uintptr_t object)
{
    uintptr_t name = read_field(reader, read_field(reader, object, OBJECT_TYPE), TYPE_NAME);
    for (size_t at = 0; at < sizeof "code"; at++) {
        if (read_number(reader, name + at, 1) != (uint8_t) "code"[at])
            return false;
    }
    return true;
}

static void put_character(struct writer *writer, uint32_t character)
{
    /* A file name's stray byte is kept as one of these surrogates. */
    bool is_byte = character < 0x80 || (character >= 0xdc80 && character <= 0xdcff);
    unsigned following = is_byte ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    uint8_t bytes[4] = {is_byte ? character : 0xff80 >> following | character >> 6 * following};
    for (unsigned at = 1; at <= following; at++)
        bytes[at] = 0x80 | (character >> 6 * (following - at) & 0x3f);
    writer_put(writer, bytes, following + 1);
}

void python_put_text(struct python_reader *reader, uintptr_t text, struct writer *writer)
{
    const struct python *python = reader->python;
    unsigned bits_for_interning = python->is_free_threaded && python->minor >= 14 ? 8 : 2;
    uint32_t state = read_small_field(reader, text, TEXT_STATE, 4) >> bits_for_interning;
    size_t size = state & 7;
    if (!(state & STATE_COMPACT) || (size != 1 && size != 2 && size != 4))
        return;
    uintptr_t at = text + python->offsets[TEXT_ASCII];
    if (!(state & STATE_ASCII))
        at += python->minor < 12 ? 24 : 16;
    uint64_t left = read_field(reader, text, TEXT_LENGTH);
    for (; left && !writer->failed && !reader->failed; left--, at += size)
        put_character(writer, read_number(reader, at, size));
}

uint64_t python_text_hash(struct python_reader *reader, uintptr_t text)
{
    return read_field(reader, text + sizeof(size_t), TEXT_LENGTH); /* it follows the length */
}

struct table {
    struct python_reader *reader;
    uintptr_t at;
    uintptr_t end;
};

static bool has_more(const struct table *table)
{
    return table->at < table->end && !table->reader->failed;
}

static unsigned take_byte(struct table *table)
{
    return has_more(table) ? read_number(table->reader, table->at++, 1) : 0;
}

/* Objects/lnotab_notes.txt: pairs of a length in bytes and a change of line, which is -128 for
 * none. */
static uint32_t line_in_pairs(struct table table, uint32_t line, int64_t instruction)
{
    for (int64_t end = 0; end <= 2 * instruction && has_more(&table);) {
        end += take_byte(&table);
        int8_t change = (int8_t)take_byte(&table);
        line += change == INT8_MIN ? 0 : change;
    }
    return line;
}

/* Six bits a byte, with the sign in the lowest. */
static uint32_t take_signed(struct table *table)
{
    uint32_t value = 0;
    for (unsigned shift = 0, byte = 0x40; byte & 0x40 && shift < 32; shift += 6) {
        byte = take_byte(table);
        value |= (byte & 0x3f) << shift;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/*
 * InternalDocs/code_objects.md: only an entry's first byte has its top bit set. That byte holds the
 * entry's form, and how many instructions it covers.
 */
static uint32_t line_in_locations(struct table table, uint32_t line, int64_t instruction)
{
    for (int64_t end = 0; end <= instruction && has_more(&table);) {
        unsigned byte = take_byte(&table), form = byte >> 3 & 15;
        if (!(byte & 0x80))
            continue;
        end += (byte & 7) + 1;
        line += form == 13 || form == 14   ? take_signed(&table)
                : form == 11 || form == 12 ? form - 10
                                           : 0;
    }
    return line;
}

uint32_t python_line_at(struct python_reader *reader, uintptr_t code, int64_t instruction)
{
    uint32_t first = read_small_field(reader, code, CODE_FIRST_LINE, 4);
    uintptr_t bytes = read_field(reader, code, CODE_LINES);
    uint64_t size = read_field(reader, bytes, BYTES_SIZE);
    struct table table = {reader, bytes + reader->python->offsets[BYTES_DATA], 0};
    table.end = table.at + (size < LINE_TABLE_SIZE_MAX ? size : LINE_TABLE_SIZE_MAX);
    return reader->python->minor == 10 ? line_in_pairs(table, first, instruction)
                                       : line_in_locations(table, first, instruction);
}
