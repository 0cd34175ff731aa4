#include "decoder/symbols/stubs.h"

#include <elf.h>

#define ENDBR64       "\xf3\x0f\x1e\xfa"
#define BND_PREFIX    "\xf2"
#define MOVE_TO_R11D  "\x41\xbb"
#define JUMP_INDIRECT "\xff\x25"
#define JUMP          "\xe9"
#define PUSH          "\x68"

/* Arm's. A stub may begin with a landing pad, and authenticate the address before it jumps. */
#define ARM_LANDING_PAD 0xd503245f
#define ARM_STUB_WORDS  6
#define ARM_NOP         0xd503201f
#define ARM_JUMP_BY_X17 0xd61f0220
#define ARM_PAGE_BITS   12

static bool is_for_arm(const struct elf_file *image)
{
    struct cursor header = cursor_over(image->contents);
    cursor_take(&header, offsetof(Elf64_Ehdr, e_machine));
    return cursor_fixed(&header, sizeof(Elf64_Half)) == EM_AARCH64;
}

static uint32_t word_at(struct elf_section section, uint64_t address)
{
    struct cursor code = elf_section_cursor(section, address);
    return cursor_fixed(&code, 4);
}

/* adrp x16, page; ldr x17, [x16, offset]. Gives the GOT slot, or 0. */
static uint64_t arm_slot_loaded_at(struct elf_section plt, uint64_t address)
{
    uint32_t page = word_at(plt, address), load = word_at(plt, address + 4);
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    int64_t pages = ((int32_t)(page << 8) >> 13) * 4 + (page >> 29 & 3);
    return ((address >> ARM_PAGE_BITS) + pages) * (1 << ARM_PAGE_BITS) + (load >> 10 & 0xfff) * 8;
}

/* Linkers give these 16 or 24 bytes. The table's first entry, which binds the rest, has no slot. */
static uint64_t arm_stub_around(struct elf_section plt, uint64_t address, struct symbol *stub)
{
    uint64_t load = (address & -4) + (word_at(plt, address & -4) == ARM_LANDING_PAD ? 4 : 0);
    for (int back = 1; back < ARM_STUB_WORDS && !arm_slot_loaded_at(plt, load); back++)
        load -= 4;
    stub->start = load - (word_at(plt, load - 4) == ARM_LANDING_PAD ? 4 : 0);
    stub->end = load + 4;
    while (stub->end - load < 4 * ARM_STUB_WORDS && word_at(plt, stub->end - 4) != ARM_JUMP_BY_X17)
        stub->end += 4;
    stub->end += word_at(plt, stub->end) == ARM_NOP ? 4 : 0;
    return address < stub->end ? arm_slot_loaded_at(plt, load) : 0;
}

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

static uint64_t x86_stub_around(struct elf_section plt, uint64_t address, struct symbol *stub)
{
    stub->start = address - (address - plt.address) % stub_size(plt);
    stub->end = stub->start + stub_size(plt);
    return slot_of_stub(plt, stub->start);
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
    if (ELF64_R_TYPE(relocation.r_info) ==
        (is_for_arm(image) ? R_AARCH64_IRELATIVE : R_X86_64_IRELATIVE))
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
        struct symbol stub = {0};
        uint64_t slot =
            (is_for_arm(image) ? arm_stub_around : x86_stub_around)(plt, address, &stub);
        stub.name = slot ? name_of_slot(image, table, slot) : NULL;
        return stub;
    }
    return (struct symbol){0};
}

/* Where the code leads if it is a jump, or else 0. */
static uint64_t jump_target(const struct elf_file *image, struct elf_section text, uint64_t start)
{
    if (is_for_arm(image)) {
        start += word_at(text, start) == ARM_LANDING_PAD ? 4 : 0;
        uint32_t word = word_at(text, start);
        return word >> 26 == 5 ? start + ((int32_t)(word << 6) >> 4) : 0;
    }
    struct cursor code = elf_section_cursor(text, start);
    skip(&code, ENDBR64);
    return skip(&code, JUMP) ? relative_target(text, &code) : 0;
}

const char *name_of_jump_to(const struct elf_file *image, const struct symbol_table *table,
                            uint64_t address)
{
    struct elf_section text = elf_file_code_at(image, address);
    for (size_t i = 0; i < table->functions.list.count; i++) {
        uint64_t start = table->functions.list.items[i].start;
        if (jump_target(image, text, start) == address)
            return symbol_table_function_at(table, start).name;
    }
    return NULL;
}
