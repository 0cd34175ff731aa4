/* Section 7.3.5 of DWARF 5 describes the index. GNU's version 2, for DWARF 4, has its layout. */
#include "decoder/symbols/dwarf_package.h"

#include "common/array.h"
#include "decoder/symbols/elf_writer.h"

#include <dwarf.h>
#include <stdlib.h>

#define INDEX_HEADER_SIZE   16
#define OFFSETS_HEADER_SIZE 8 /* of a unit's string offsets, in DWARF 5 */
#define SECTION_RANGE_LISTS 8 /* DW_SECT_RNGLISTS; version 2 has macros there */

struct unit_index {
    struct bytes bytes;
    uint64_t version, columns, units, slots;
    uint64_t row; /* of the wanted unit, from 1 */
};

static uint64_t number_at(struct bytes bytes, uint64_t offset, size_t size)
{
    struct cursor cursor = cursor_over(bytes_within(bytes, offset, size));
    return cursor_fixed(&cursor, size);
}

static struct unit_index find_unit(struct bytes bytes, uint64_t unit_id)
{
    struct unit_index index = {bytes,
                               number_at(bytes, 0, 2),
                               number_at(bytes, 4, 4),
                               number_at(bytes, 8, 4),
                               number_at(bytes, 12, 4),
                               0};
    for (uint64_t slot = 0; slot < index.slots && 8 * slot < bytes.size && !index.row; slot++) {
        if (number_at(bytes, INDEX_HEADER_SIZE + 8 * slot, 8) == unit_id)
            index.row = number_at(bytes, INDEX_HEADER_SIZE + 8 * index.slots + 4 * slot, 4);
    }
    return index;
}

/* The index ends with rows: the kinds of section, each unit's offsets, and each unit's sizes. */
static struct new_section part_of(const struct dwarf_file *package, const struct unit_index *index,
                                  uint32_t kind, const char *name)
{
    uint64_t row_size = 4 * index->columns, first = INDEX_HEADER_SIZE + 12 * index->slots;
    for (uint64_t at = first; at < first + row_size && at < index->bytes.size; at += 4) {
        if (number_at(index->bytes, at, 4) != kind)
            continue;
        uint64_t offset = number_at(index->bytes, at + index->row * row_size, 4);
        uint64_t size = number_at(index->bytes, at + (index->units + index->row) * row_size, 4);
        return (struct new_section){
            .name = name,
            .contents = bytes_within(dwarf_file_section(package, name), offset, size)};
    }
    return (struct new_section){.name = name};
}

/* All units share one table of strings, which can be huge, so each gets a copy of only its own. */
struct unit_strings {
    ARRAY(uint32_t) offsets;
    ARRAY(char) text;
};

static struct unit_strings copy_strings(struct bytes offsets, size_t header_size, struct bytes all)
{
    struct unit_strings copy = {0};
    for (size_t at = 0; at + 4 <= offsets.size; at += 4) {
        uint32_t word = number_at(offsets, at, 4);
        ARRAY_PUSH(&copy.offsets, at < header_size ? word : copy.text.count);
        if (at < header_size)
            continue;
        struct bytes rest = bytes_within(all, word, all.size - word);
        struct bytes text = bytes_of_text((const char *)rest.data, rest.size);
        memcpy(ARRAY_EXTEND(&copy.text, text.size + 1), text.data ?: (const void *)"", text.size);
    }
    return copy;
}

int dwarf_package_extract(const struct dwarf_file *package, uint64_t unit_id)
{
    struct unit_index index = find_unit(dwarf_file_section(package, ".debug_cu_index"), unit_id);
    if (!index.row)
        return -1;
    bool is_dwarf_5 = index.version == 5;
    struct new_section offsets =
        part_of(package, &index, DW_SECT_STR_OFFSETS, ".debug_str_offsets.dwo");
    struct unit_strings strings =
        copy_strings(offsets.contents, is_dwarf_5 ? OFFSETS_HEADER_SIZE : 0,
                     dwarf_file_section(package, ".debug_str.dwo"));
    offsets.contents = bytes_of(strings.offsets.items, 4 * strings.offsets.count);
    struct new_section sections[] = {
        part_of(package, &index, DW_SECT_INFO, ".debug_info.dwo"),
        part_of(package, &index, DW_SECT_ABBREV, ".debug_abbrev.dwo"),
        offsets,
        {.name = ".debug_str.dwo", .contents = bytes_of(strings.text.items, strings.text.count)},
        part_of(package, &index, SECTION_RANGE_LISTS, ".debug_rnglists.dwo"),
    };
    int file = elf_write((const Elf64_Ehdr *)package->view, sections,
                         COUNT_OF(sections) - (is_dwarf_5 ? 0 : 1));
    free(strings.offsets.items);
    free(strings.text.items);
    return file;
}
