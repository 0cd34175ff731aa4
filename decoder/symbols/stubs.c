#include "decoder/symbols/stubs.h"

#include <elf.h>

#define ENDBR64       "\xf3\x0f\x1e\xfa"
#define BND_PREFIX    "\xf2"
#define MOVE_TO_R11D  "\x41\xbb"
#define JUMP_INDIRECT "\xff\x25"
#define JUMP          "\xe9"
#define PUSH          "\x68"

static bool skip(struct cursor *code, const char *opcode)
{
    size_t size = strlen(opcode);
    if (code->left < size || memcmp(code->at, opcode, size) != 0)
        return false;
    cursor_take(code, size);
    return true;
}

/* Reads the displacement that ends an instruction. */
static uint64_t relative_target(struct elf_section section, struct cursor *code)
{
    int32_t displacement = cursor_fixed(code, 4);
    return code->failed ? 0 : section.address + (code->at - section.contents.data) + displacement;
}

/* Stubs take 16 bytes, or 8 where they are one jump with no landing pad and no lazy binding. */
static uint64_t stub_size(struct elf_section plt)
{
    struct cursor code = cursor_over(plt.contents);
    skip(&code, BND_PREFIX);
    if (!skip(&code, JUMP_INDIRECT))
        return 16;
    cursor_take(&code, 4);
    return skip(&code, PUSH) ? 16 : 8;
}

/* The GOT slot that the stub jumps through, or 0. */
static uint64_t slot_of_stub(struct elf_section plt, uint64_t start)
{
    struct cursor code = elf_section_cursor(plt, start);
    skip(&code, ENDBR64);
    if (skip(&code, MOVE_TO_R11D)) /* mold passes the stub's number so */
        cursor_take(&code, 4);
    skip(&code, BND_PREFIX);
    return skip(&code, JUMP_INDIRECT) ? relative_target(plt, &code) : 0;
}

static const char *dynamic_symbol_name(const struct elf_file *image, uint64_t index)
{
    struct elf_section symbols = elf_file_section(image, ".dynsym");
    struct elf_section strings = elf_file_section(image, ".dynstr");
    struct cursor symbol = elf_section_cursor(symbols, symbols.address + index * sizeof(Elf64_Sym));
    struct cursor name = elf_section_cursor(strings, strings.address + cursor_fixed(&symbol, 4));
    return name.left && *name.at && memchr(name.at, 0, name.left) ? (const char *)name.at : NULL;
}

static const char *name_of_slot(const struct elf_file *image, const struct symbol_table *table,
                                uint64_t slot)
{
    Elf64_Rela relocation;
    if (!elf_find_relocation(elf_file_section(image, ".rela.plt"), slot, &relocation) &&
        !elf_find_relocation(elf_file_section(image, ".rela.dyn"), slot, &relocation))
        return NULL;
    /* An indirect function of the same binary is known by the address of its resolver. */
    if (ELF64_R_TYPE(relocation.r_info) == R_X86_64_IRELATIVE)
        return symbol_table_function_at(table, relocation.r_addend).name;
    return dynamic_symbol_name(image, ELF64_R_SYM(relocation.r_info));
}

struct symbol plt_stub_at(const struct elf_file *image, const struct symbol_table *table,
                          uint64_t address)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        struct elf_section plt = elf_file_section(image, sections[i]);
        if (address - plt.address >= plt.contents.size)
            continue;
        uint64_t size = stub_size(plt);
        uint64_t start = address - (address - plt.address) % size;
        uint64_t slot = slot_of_stub(plt, start);
        return (struct symbol){slot ? name_of_slot(image, table, slot) : NULL, start, start + size,
                               NULL};
    }
    return (struct symbol){0};
}

const char *name_of_jump_to(const struct elf_file *image, const struct symbol_table *table,
                            uint64_t address)
{
    struct elf_section text = elf_file_code_at(image, address);
    for (size_t i = 0; i < table->functions.list.count; i++) {
        uint64_t start = table->functions.list.items[i].start;
        struct cursor code = elf_section_cursor(text, start);
        skip(&code, ENDBR64);
        if (skip(&code, JUMP) && relative_target(text, &code) == address)
            return symbol_table_function_at(table, start).name;
    }
    return NULL;
}
