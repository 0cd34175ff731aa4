#include "decoder/symbols/segments.h"

#include "common/array.h"
#include "decoder/symbols/elf_writer.h"
#include "unwind/eh_frame.h"

#include <stdlib.h>
#include <sys/param.h>

#define SEGMENTS_MAX 64
#define PAGE_MASK    UINT64_C(0xfff)

struct rebuilding {
    struct bytes file;
    Elf64_Phdr segments[SEGMENTS_MAX];
    size_t segment_count;
    ARRAY(struct new_section) sections;
};

static bool copy_out(void *target, size_t size, struct bytes whole, uint64_t offset)
{
    struct bytes part = bytes_within(whole, offset, size);
    return part.size && memcpy(target, part.data, size);
}

/* In a copy of memory, the place of the headers is absent or holds zeros. */
bool lacks_sections(struct bytes file)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file.data;
    Elf64_Shdr first;
    return !header->e_shoff ||
           !copy_out(&first, sizeof first, file, header->e_shoff + sizeof first) ||
           first.sh_type == SHT_NULL;
}

/* From the address to the end of its segment, as far as the file has that. */
static struct bytes bytes_at(const struct rebuilding *from, uint64_t address)
{
    for (size_t i = 0; i < from->segment_count; i++) {
        const Elf64_Phdr *segment = &from->segments[i];
        uint64_t inside = address - segment->p_vaddr, offset = segment->p_offset + inside;
        if (segment->p_type == PT_LOAD && inside < segment->p_filesz)
            return bytes_within(from->file, offset,
                                MIN(segment->p_filesz - inside, from->file.size - offset));
    }
    return (struct bytes){0};
}

static void add_section(struct rebuilding *to, const char *name, struct bytes contents,
                        Elf64_Shdr header)
{
    header.sh_flags |= SHF_ALLOC;
    ARRAY_PUSH(&to->sections, ((struct new_section){name, contents, header}));
}

static void add_unwind_table(struct rebuilding *to, const Elf64_Phdr *index)
{
    struct bytes bytes = bytes_at(to, index->p_vaddr);
    struct cursor fields = cursor_over(bytes);
    uint8_t encoding = cursor_fixed(&fields, 4) >> 8;
    uint64_t table =
        eh_frame_pointer((struct view){index->p_vaddr, bytes.size, bytes.data}, &fields, encoding);
    if (!fields.failed)
        add_section(to, ".eh_frame", bytes_at(to, table), (Elf64_Shdr){.sh_addr = table});
}

static uint64_t dynamic_value(const struct rebuilding *from, const Elf64_Phdr *dynamic, int tag)
{
    Elf64_Dyn entry;
    struct bytes entries = bytes_at(from, dynamic->p_vaddr);
    for (size_t at = 0; copy_out(&entry, sizeof entry, entries, at) && entry.d_tag;
         at += sizeof entry) {
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    }
    return 0;
}

/*
 * glibc adds the load address to the dynamic section's pointers. It is a whole number of pages, so
 * try each page: the table of symbols opens with an entry of zeros, and so do the strings.
 */
static uint64_t load_bias(const struct rebuilding *from, uint64_t symbols, uint64_t strings,
                          uint64_t strings_size)
{
    if (bytes_at(from, symbols).size)
        return 0;
    static const Elf64_Sym zeros;
    for (uint64_t at = symbols & PAGE_MASK; at < from->file.size; at += PAGE_MASK + 1) {
        Elf64_Sym first[2];
        struct bytes text = bytes_within(bytes_at(from, at + strings - symbols), 0, strings_size);
        if (copy_out(first, sizeof first, bytes_at(from, at), 0) &&
            !memcmp(first, &zeros, sizeof zeros) && first[1].st_info && text.size > 1 &&
            !text.data[0] && text.data[1] && !text.data[text.size - 1])
            return symbols - at;
    }
    return 0;
}

/* The table's length is recorded only in a hash table: at its start, or by its last chain. */
static uint64_t count_symbols(struct bytes hash, struct bytes gnu_hash)
{
    struct cursor words = cursor_over(hash.size ? hash : gnu_hash);
    uint32_t buckets = cursor_fixed(&words, 4), first = cursor_fixed(&words, 4), last = 0;
    if (hash.size)
        return first;
    uint32_t filter_words = cursor_fixed(&words, 4);
    cursor_take(&words, 4 + sizeof(uint64_t) * filter_words);
    for (uint32_t i = 0; i < buckets && words.left; i++) {
        uint32_t start = cursor_fixed(&words, 4);
        last = MAX(last, start);
    }
    cursor_take(&words, sizeof(uint32_t) * (last - first));
    while (words.left && !(cursor_fixed(&words, 4) & 1))
        last++;
    return words.failed ? 0 : last + 1;
}

static uint16_t code_section_at(const struct rebuilding *from, uint64_t address)
{
    for (size_t i = 0; i < from->sections.count; i++) {
        const struct new_section *section = &from->sections.items[i];
        if (section->header.sh_flags & SHF_EXECINSTR &&
            address - section->header.sh_addr < section->contents.size)
            return i + 1;
    }
    return SHN_UNDEF;
}

/* Gives the symbols' memory, to free(). Their section numbers have to become those of ours. */
static Elf64_Sym *add_symbols(struct rebuilding *to, const Elf64_Phdr *dynamic)
{
    uint64_t symbols = dynamic_value(to, dynamic, DT_SYMTAB);
    uint64_t strings = dynamic_value(to, dynamic, DT_STRTAB);
    uint64_t strings_size = dynamic_value(to, dynamic, DT_STRSZ);
    uint64_t hash = dynamic_value(to, dynamic, DT_HASH);
    uint64_t bias = load_bias(to, symbols, strings, strings_size);
    uint64_t count = count_symbols(hash ? bytes_at(to, hash - bias) : (struct bytes){0},
                                   bytes_at(to, dynamic_value(to, dynamic, DT_GNU_HASH) - bias));
    struct bytes table = bytes_within(bytes_at(to, symbols - bias), 0, count * sizeof(Elf64_Sym));
    if (!table.size)
        return NULL;
    Elf64_Sym *copy = memcpy(allocated(malloc(table.size)), table.data, table.size);
    for (size_t i = 0; i < count; i++)
        copy[i].st_shndx = copy[i].st_shndx && ELF64_ST_TYPE(copy[i].st_info) != STT_TLS
                               ? code_section_at(to, copy[i].st_value)
                               : SHN_UNDEF;
    add_section(to, ".dynstr", bytes_within(bytes_at(to, strings - bias), 0, strings_size),
                (Elf64_Shdr){.sh_type = SHT_STRTAB});
    add_section(to, ".dynsym", bytes_of(copy, table.size),
                (Elf64_Shdr){.sh_type = SHT_DYNSYM,
                             .sh_link = to->sections.count,
                             .sh_info = 1,
                             .sh_entsize = sizeof *copy});
    return copy;
}

int sections_from_segments(struct bytes file)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file.data;
    struct rebuilding to = {.file = file, .segment_count = MIN(header->e_phnum, SEGMENTS_MAX)};
    if (!copy_out(to.segments, to.segment_count * sizeof *to.segments, file, header->e_phoff))
        return -1;
    const Elf64_Phdr *dynamic = NULL;
    for (const Elf64_Phdr *segment = to.segments; segment < to.segments + to.segment_count;
         segment++) {
        struct bytes contents = bytes_within(file, segment->p_offset, segment->p_filesz);
        Elf64_Shdr section = {.sh_addr = segment->p_vaddr, .sh_addralign = segment->p_align};
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            section.sh_flags = SHF_EXECINSTR;
            add_section(&to, ".text", contents, section);
        } else if (segment->p_type == PT_NOTE) {
            section.sh_type = SHT_NOTE;
            add_section(&to, ".note", contents, section);
        } else if (segment->p_type == PT_GNU_EH_FRAME) {
            add_unwind_table(&to, segment);
        } else if (segment->p_type == PT_DYNAMIC) {
            dynamic = segment;
        }
    }
    Elf64_Sym *symbols = dynamic ? add_symbols(&to, dynamic) : NULL;
    int rebuilt = to.sections.count ? elf_write(header, to.sections.items, to.sections.count) : -1;
    free(symbols);
    free(to.sections.items);
    return rebuilt;
}
