#include "decoder/symbols/go_table.h"

#define MAGIC_GO_1_18   0xfffffff0
#define MAGIC_GO_1_20   0xfffffff1
#define TABLE_ALIGNMENT 8
/* Of moduledata.text in the runtime's symtab.go: after a pointer, six slices and three words. */
#define MODULE_TEXT_OFFSET 176

/* pcHeader in the runtime's symtab.go. Offsets count from its start. */
struct go_header {
    uint32_t magic;
    uint8_t padding[2];
    uint8_t instruction_size;
    uint8_t pointer_size;
    uint64_t function_count;
    uint64_t file_count;
    uint64_t text_start; /* 0 from Go 1.26 on */
    uint64_t names_offset;
    uint64_t other_offsets[3];
    uint64_t functions_offset;
};

bool is_go_binary(const struct elf_file *file)
{
    return bfd_get_section_by_name(file->bfd, ".go.buildinfo");
}

static bool read_header(struct elf_section table, struct go_header *header)
{
    if (table.contents.size < sizeof *header)
        return false;
    memcpy(header, table.contents.data, sizeof *header);
    return (header->magic == MAGIC_GO_1_18 || header->magic == MAGIC_GO_1_20) &&
           header->pointer_size == sizeof(uint64_t) && header->names_offset >= sizeof *header &&
           header->names_offset < header->functions_offset &&
           header->functions_offset < table.contents.size;
}

/* An external linker merges the table of a PIE into .data.rel.ro, where only its header shows it.
 */
static struct elf_section find_table(const struct elf_file *file, struct go_header *header)
{
    struct elf_section table = elf_file_section(file, ".gopclntab");
    if (!table.contents.size)
        table = elf_file_section(file, ".data.rel.ro.gopclntab");
    if (!table.contents.size && is_go_binary(file))
        table = elf_file_section(file, ".data.rel.ro");
    while (table.contents.size && !read_header(table, header)) {
        table.address += TABLE_ALIGNMENT;
        table.contents =
            bytes_within(table.contents, TABLE_ALIGNMENT, table.contents.size - TABLE_ALIGNMENT);
    }
    return table;
}

bool go_table_exists(const struct elf_file *file)
{
    struct go_header header;
    return find_table(file, &header).contents.size;
}

/* Entry points count from here, which is not where .text starts if C code was linked in. */
static uint64_t text_start(const struct elf_file *file, struct elf_section table)
{
    struct elf_section module = elf_file_section(file, ".go.module");
    if (module.contents.size)
        return elf_file_pointer_at(file, module, module.address + MODULE_TEXT_OFFSET);
    return elf_file_pointer_at(file, table, table.address + offsetof(struct go_header, text_start));
}

static struct cursor cursor_at(struct bytes table, uint64_t offset)
{
    return elf_section_cursor((struct elf_section){.contents = table}, offset);
}

/* A function's record begins with its entry point and the offset of its name. */
static const char *name_of(struct bytes table, const struct go_header *header, uint32_t record)
{
    struct cursor fields = cursor_at(table, header->functions_offset + record + sizeof(uint32_t));
    struct cursor name = cursor_at(table, header->names_offset + cursor_fixed(&fields, 4));
    return !fields.failed && name.left && memchr(name.at, 0, name.left) ? (const char *)name.at
                                                                        : NULL;
}

void go_table_read(struct symbol_table *symbols, const struct elf_file *file)
{
    struct go_header header;
    struct elf_section section = find_table(file, &header);
    struct bytes table = section.contents;
    uint64_t text = table.size ? text_start(file, section) : 0;
    if (!text)
        return;

    /* Pairs of an entry point and the offset of a record, then the end of the last function. */
    struct cursor index = cursor_at(table, header.functions_offset);
    uint64_t start = text + cursor_fixed(&index, 4);
    for (uint64_t i = 0; i < header.function_count; i++) {
        const char *name = name_of(table, &header, cursor_fixed(&index, 4));
        uint64_t end = text + cursor_fixed(&index, 4);
        if (index.failed)
            break;
        if (name && *name)
            symbol_table_add(symbols, (struct symbol){name, start, end, NULL});
        start = end;
    }
}
