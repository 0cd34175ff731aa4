#include "decoder/symbols/eh_frame.h"

#include <dwarf.h>

#define POINTER_FORMAT_MASK 0x0f
#define POINTER_BASE_MASK   0x70

static uint64_t read_number(struct cursor *cursor, uint8_t encoding)
{
    switch (encoding & POINTER_FORMAT_MASK) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_fixed(cursor, 8);
    case DW_EH_PE_udata4:
        return cursor_fixed(cursor, 4);
    case DW_EH_PE_sdata4:
        return (int32_t)cursor_fixed(cursor, 4);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

static struct cursor take_entry(struct cursor *table)
{
    return cursor_over(cursor_take(table, cursor_fixed(table, 4)));
}

/* How the descriptions that share this common entry (CIE) write their addresses. */
static uint8_t address_encoding(struct cursor common)
{
    cursor_fixed(&common, 4); /* id */
    uint8_t version = cursor_fixed(&common, 1);
    struct cursor letters = common;
    while (cursor_fixed(&common, 1))
        continue;
    if (cursor_fixed(&letters, 1) != 'z')
        return DW_EH_PE_absptr;

    cursor_varint(&common);                                           /* code alignment */
    cursor_varint(&common);                                           /* data alignment */
    version == 1 ? cursor_fixed(&common, 1) : cursor_varint(&common); /* return register */
    struct cursor augmentation = cursor_over(cursor_string(&common));
    for (char letter; (letter = cursor_fixed(&letters, 1));) {
        if (letter == 'R')
            return cursor_fixed(&augmentation, 1);
        if (letter == 'L')
            cursor_fixed(&augmentation, 1);
        if (letter == 'P')
            read_number(&augmentation, cursor_fixed(&augmentation, 1));
    }
    return DW_EH_PE_absptr;
}

static void add_entry(struct elf_section eh_frame, struct cursor entry, struct ranges *ranges)
{
    uint64_t entry_address = eh_frame.address + (entry.at - eh_frame.contents.data);
    uint32_t distance_to_common = cursor_fixed(&entry, 4);
    if (!distance_to_common)
        return;
    struct cursor common = elf_section_cursor(eh_frame, entry_address - distance_to_common);
    uint8_t encoding = address_encoding(take_entry(&common));

    uint64_t start = read_number(&entry, encoding);
    if ((encoding & POINTER_BASE_MASK) == DW_EH_PE_pcrel)
        start += entry_address + sizeof distance_to_common;
    uint64_t size = read_number(&entry, encoding);
    if (!entry.failed && !common.failed)
        ranges_add(ranges, start, start + size, 0);
}

void eh_frame_read_ranges(struct elf_section eh_frame, struct ranges *ranges)
{
    for (struct cursor table = cursor_over(eh_frame.contents); table.left;)
        add_entry(eh_frame, take_entry(&table), ranges);
    ranges_sort(ranges);
}
