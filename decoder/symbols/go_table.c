#include "decoder/symbols/go_table.h"

#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1

/* pcHeader in the runtime's symtab.go. Offsets count from its start. */
struct go_header {
    uint32_t magic;
    uint8_t padding[2];
    uint8_t instruction_size;
    uint8_t pointer_size;
    uint64_t function_count;
    uint64_t file_count;
    uint64_t text_start;
    uint64_t names_offset;
    uint64_t other_offsets[3];
    uint64_t functions_offset;
};

bool is_go_binary(const struct elf_file *file)
{
    return bfd_get_section_by_name(file->bfd, ".go.buildinfo");
}

static struct bytes find_table(const struct elf_file *file, struct go_header *header)
{
    struct bytes table = elf_file_section(file, ".gopclntab").contents;
    if (!table.size)
        table = elf_file_section(file, ".data.rel.ro.gopclntab").contents;
    if (table.size < sizeof *header)
        return (struct bytes){0};
    memcpy(header, table.data, sizeof *header);
    bool known = header->magic == MAGIC_GO_1_18 || header->magic == MAGIC_GO_1_20;
    return known ? table : (struct bytes){0};
}

bool go_table_exists(const struct elf_file *file)
{
    struct go_header header;
    return find_table(file, &header).size;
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
    struct bytes table = find_table(file, &header);
    if (!table.size)
        return;
    /* Where the field is left for the loader to fill, Go's own linker starts with .text. */
    uint64_t text = header.text_start ?: elf_file_section(file, ".text").address;

    /* Pairs of an entry point and the offset of a record, then the end of the last function. */
    struct cursor index = cursor_at(table, header.functions_offset);
    uint64_t start = text + cursor_fixed(&index, 4);
    for (uint64_t i = 0; i < header.function_count; i++) {
        const char *name = name_of(table, &header, cursor_fixed(&index, 4));
        uint64_t end = text + cursor_fixed(&index, 4);
        if (index.failed)
            break;
        if (name && *name)
            symbol_table_add(symbols, (struct symbol){name, start, end});
        start = end;
    }
}
