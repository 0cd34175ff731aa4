#include "unwind/eh_frame.h"

enum {
    DW_EH_PE_absptr = 0x00,
    DW_EH_PE_uleb128 = 0x01,
    DW_EH_PE_udata2 = 0x02,
    DW_EH_PE_udata4 = 0x03,
    DW_EH_PE_udata8 = 0x04,
    DW_EH_PE_sleb128 = 0x09,
    DW_EH_PE_sdata2 = 0x0a,
    DW_EH_PE_sdata4 = 0x0b,
    DW_EH_PE_sdata8 = 0x0c,
    DW_EH_PE_pcrel = 0x10,
    DW_EH_PE_datarel = 0x30,
    ENCODING_FORMAT = 0x0f,
};

int64_t cursor_signed_varint(struct cursor *cursor)
{
    size_t left = cursor->left;
    uint64_t value = cursor_varint(cursor);
    size_t bits = 7 * (left - cursor->left);
    if (!cursor->failed && bits < 64 && value >> (bits - 1))
        value |= UINT64_MAX << bits;
    return (int64_t)value;
}

static uint64_t read_number(struct cursor *cursor, uint8_t encoding)
{
    switch (encoding & ENCODING_FORMAT) {
    case DW_EH_PE_sdata4:
        return (int32_t)cursor_fixed(cursor, 4);
    case DW_EH_PE_udata4:
        return cursor_fixed(cursor, 4);
    case DW_EH_PE_sdata2:
        return (int16_t)cursor_fixed(cursor, 2);
    case DW_EH_PE_udata2:
        return cursor_fixed(cursor, 2);
    case DW_EH_PE_absptr:
    case DW_EH_PE_sdata8:
    case DW_EH_PE_udata8:
        return cursor_fixed(cursor, 8);
    case DW_EH_PE_sleb128:
        return cursor_signed_varint(cursor);
    case DW_EH_PE_uleb128:
        return cursor_varint(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

uintptr_t eh_frame_pointer(struct view memory, struct cursor *cursor, uint8_t encoding)
{
    uint8_t relation = encoding & ~ENCODING_FORMAT;
    if (relation != DW_EH_PE_pcrel && relation != DW_EH_PE_absptr)
        cursor_fail(cursor);
    uintptr_t base = relation == DW_EH_PE_pcrel ? view_address_of(memory, cursor->at) : 0;
    return base + read_number(cursor, encoding);
}

static struct search_row entry_at(const uint8_t *table, size_t index)
{
    struct search_row entry;
    memcpy(&entry, table + index * sizeof entry, sizeof entry);
    return entry;
}

struct view eh_frame_header_rows(struct view header)
{
    struct cursor cursor = view_cursor(header);
    uint8_t version = cursor_fixed(&cursor, 1);
    uint8_t section_encoding = cursor_fixed(&cursor, 1);
    uint8_t count_encoding = cursor_fixed(&cursor, 1);
    uint8_t table_encoding = cursor_fixed(&cursor, 1);
    read_number(&cursor, section_encoding);
    uint64_t count = read_number(&cursor, count_encoding);
    if (version != 1 || table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        count > cursor.left / sizeof(struct search_row))
        return (struct view){0};
    return (struct view){header.start, count * sizeof(struct search_row), cursor.at};
}

uintptr_t eh_frame_search(struct view rows, uintptr_t pc)
{
    size_t count = rows.size / sizeof(struct search_row);
    if (!count)
        return 0;
    intptr_t wanted = pc - rows.start;
    size_t low = 0;
    for (; count > 1; count -= count / 2) {
        /* The table is cold, so fetch both of the rows that may be needed next. */
        __builtin_prefetch(rows.data + (low + count / 4) * sizeof(struct search_row));
        __builtin_prefetch(rows.data + (low + count * 3 / 4) * sizeof(struct search_row));
        if (entry_at(rows.data, low + count / 2).code <= wanted)
            low += count / 2;
    }
    struct search_row found = entry_at(rows.data, low);
    return found.code <= wanted ? rows.start + found.fde : 0;
}

/* What follows an entry's length; nothing if it does not fit. */
static struct cursor take_entry(struct cursor *entries)
{
    uint64_t size = cursor_fixed(entries, 4);
    return cursor_over(cursor_take(entries, size == UINT32_MAX ? cursor_fixed(entries, 8) : size));
}

static struct cursor entry_body(struct view memory, uintptr_t address)
{
    struct cursor cursor = view_cursor(view_from(memory, address));
    return take_entry(&cursor);
}

static bool parse_augmentation(struct cursor letters, struct cursor data, struct fde *fde)
{
    while (letters.left) {
        switch (cursor_fixed(&letters, 1)) {
        case 'R':
            fde->pointer_encoding = cursor_fixed(&data, 1);
            break;
        case 'S':
            fde->is_signal_frame = true;
            break;
        case 'P': /* the personality routine */
            read_number(&data, cursor_fixed(&data, 1));
            break;
        case 'L': /* the encoding of its tables */
            cursor_take(&data, 1);
            break;
        case 'B': /* Arm: the key that signs return addresses */
        case 'G': /* Arm: the stack is tagged */
            break;
        default: /* the rest of the data cannot be understood, and 'z' lets it be skipped */
            return !data.failed;
        }
    }
    return !data.failed;
}

/* `is_augmented` says whether its functions' entries carry data before their instructions. */
static bool parse_common_entry(struct cursor cie, struct fde *fde, bool *is_augmented)
{
    uint32_t id = cursor_fixed(&cie, 4);
    uint8_t version = cursor_fixed(&cie, 1);
    size_t letter_count = bytes_of_text((const char *)cie.at, cie.left).size;
    struct cursor letters = cursor_over(cursor_take(&cie, letter_count));
    cursor_take(&cie, version == 4 ? 3 : 1); /* the zero, and the sizes of address and segment */
    fde->code_alignment = cursor_varint(&cie);
    fde->data_alignment = cursor_signed_varint(&cie);
    fde->return_register = version == 1 ? cursor_fixed(&cie, 1) : cursor_varint(&cie);
    if (id != 0 || (version != 1 && version != 3 && version != 4))
        return false;

    fde->pointer_encoding = DW_EH_PE_absptr;
    fde->is_signal_frame = false;
    *is_augmented = letter_count;
    if (*is_augmented && (cursor_fixed(&letters, 1) != 'z' ||
                          !parse_augmentation(letters, cursor_over(cursor_string(&cie)), fde)))
        return false;
    fde->common_instructions = bytes_of(cie.at, cie.left);
    return !cie.failed;
}

bool eh_frame_parse(struct view memory, uintptr_t address, struct fde *fde)
{
    struct cursor entry = entry_body(memory, address);
    uintptr_t common_address = view_address_of(memory, entry.at);
    common_address -= (int32_t)cursor_fixed(&entry, 4);
    bool is_augmented;
    if (!parse_common_entry(entry_body(memory, common_address), fde, &is_augmented))
        return false;
    fde->address = address;
    fde->start = eh_frame_pointer(memory, &entry, fde->pointer_encoding);
    fde->size = read_number(&entry, fde->pointer_encoding);
    if (is_augmented)
        cursor_string(&entry);
    fde->instructions = (struct view){view_address_of(memory, entry.at), entry.left, entry.at};
    return !entry.failed;
}

bool eh_frame_next(struct view table, struct view *rest, struct fde *fde)
{
    while (rest->size) {
        uintptr_t address = rest->start;
        struct cursor entries = view_cursor(*rest);
        struct cursor entry = take_entry(&entries);
        *rest = (struct view){view_address_of(table, entries.at), entries.left, entries.at};
        if (cursor_fixed(&entry, 4) && eh_frame_parse(table, address, fde))
            return true;
    }
    return false;
}
