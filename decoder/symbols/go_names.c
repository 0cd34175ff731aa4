#include "decoder/symbols/go_names.h"

#include "decoder/symbols/go_table.h"

#define TABLE_ALIGNMENT 8

bool is_go_binary(const struct elf_file *file)
{
    return bfd_get_section_by_name(file->bfd, ".go.buildinfo");
}

/* An external linker merges the table of a PIE into .data.rel.ro, where only its header shows it.
 */
static struct elf_section find_table(const struct elf_file *file, struct go_table *table)
{
    struct elf_section section = elf_file_section(file, ".gopclntab");
    if (!section.contents.size)
        section = elf_file_section(file, ".data.rel.ro.gopclntab");
    if (!section.contents.size && is_go_binary(file))
        section = elf_file_section(file, ".data.rel.ro");
    while (section.contents.size && !go_table_parse(table, section.contents)) {
        section.address += TABLE_ALIGNMENT;
        section.contents = bytes_within(section.contents, TABLE_ALIGNMENT,
                                        section.contents.size - TABLE_ALIGNMENT);
    }
    return section;
}

bool go_names_exist(const struct elf_file *file)
{
    return find_table(file, &(struct go_table){0}).contents.size;
}

/* Entry points count from here, which is not where .text starts if C code was linked in. */
static uint64_t text_start(const struct elf_file *file, struct elf_section table)
{
    struct elf_section module = elf_file_section(file, ".go.module");
    if (module.contents.size)
        return elf_file_pointer_at(file, module, module.address + GO_MODULE_TEXT);
    return elf_file_pointer_at(file, table, table.address + GO_HEADER_TEXT);
}

void go_names_read(struct symbol_table *symbols, const struct elf_file *file)
{
    struct go_table table;
    struct elf_section section = find_table(file, &table);
    table.text = section.contents.size ? text_start(file, section) : 0;
    for (size_t i = 0; table.text && i < table.function_count; i++) {
        const char *name = go_table_name(&table, i);
        if (*name)
            symbol_table_add(symbols, (struct symbol){name, go_table_start(&table, i),
                                                      go_table_start(&table, i + 1), NULL});
    }
}
