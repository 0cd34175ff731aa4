/*
 * libdw inflates every section that it knows as it opens a file. So we give it a private view of
 * the file, whose section headers we have edited first: unwanted sections have no bits, and the
 * others point at inflated copies behind the end of the file.
 */
#include "decoder/symbols/dwarf_file.h"

#include "common/array.h"
#include "decoder/symbols/inflate.h"

#include <gelf.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define SECTION_ALIGNMENT 16

struct edit {
    uint64_t header_offset;
    Elf64_Shdr header;   /* as it will be */
    struct bytes packed; /* empty if the section is only hidden */
};

typedef ARRAY(struct edit) edit_list;

/*
 * .gnu_debugaltlink is hidden too, or libdw would follow it to a file whose build id nobody has
 * checked.
 */
static bool is_unwanted(const char *section)
{
    static const char *const parts[] = {"debug_loc", "debug_mac",     "debug_frame",
                                        "debug_pub", "debug_aranges", "debugaltlink"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (strstr(section, parts[i]))
            return true;
    }
    return false;
}

static const char *read_header(Elf *elf, Elf_Scn *section, Elf64_Shdr *header)
{
    size_t names;
    return !elf_getshdrstrndx(elf, &names) && gelf_getshdr(section, header)
               ? elf_strptr(elf, names, header->sh_name)
               : NULL;
}

static struct bytes contents_of(struct bytes file, const Elf64_Shdr *header)
{
    return header->sh_type == SHT_NOBITS ? (struct bytes){0}
                                         : bytes_within(file, header->sh_offset, header->sh_size);
}

/* Gives the size that the view needs. */
static size_t plan_edits(const struct elf_file *file, edit_list *edits)
{
    size_t size = roundup(file->contents.size, getpagesize());
    uint64_t headers = ((const Elf64_Ehdr *)file->contents.data)->e_shoff;
    Elf *elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        struct edit edit = {.header_offset = headers + elf_ndxscn(section) * sizeof edit.header};
        const char *name = read_header(elf, section, &edit.header);
        if (!name || !bytes_within(file->contents, edit.header_offset, sizeof edit.header).size)
            continue;
        struct bytes contents = contents_of(file->contents, &edit.header);
        if (is_unwanted(name)) {
            edit.header.sh_type = SHT_NOBITS;
            ARRAY_PUSH(edits, edit);
        } else if (edit.header.sh_flags & SHF_COMPRESSED && inflated_size(contents)) {
            edit.packed = contents;
            edit.header.sh_flags &= ~SHF_COMPRESSED;
            edit.header.sh_offset = size;
            edit.header.sh_size = inflated_size(contents);
            size += roundup(edit.header.sh_size, SECTION_ALIGNMENT);
            ARRAY_PUSH(edits, edit);
        }
    }
    elf_end(elf);
    return size;
}

static uint8_t *map_view(const struct elf_file *file, size_t size)
{
    int access = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_NORESERVE;
    void *view = mmap(NULL, size, access, flags | MAP_ANONYMOUS, -1, 0);
    if (view == MAP_FAILED)
        return NULL;
    if (mmap(view, file->contents.size, access, flags | MAP_FIXED, file->descriptor, 0) == view)
        return view;
    munmap(view, size);
    return NULL;
}

struct dwarf_file dwarf_file_open(const struct elf_file *file)
{
    struct dwarf_file opened = {0};
    if (!file)
        return opened;
    elf_version(EV_CURRENT);
    edit_list edits = {0};
    opened.view_size = plan_edits(file, &edits);
    opened.view = map_view(file, opened.view_size);
    for (size_t i = 0; opened.view && i < edits.count; i++) {
        struct edit *edit = &edits.items[i];
        if (edit->packed.size &&
            !inflate_section(edit->packed, opened.view + edit->header.sh_offset))
            edit->header.sh_type = SHT_NOBITS;
        memcpy(opened.view + edit->header_offset, &edit->header, sizeof edit->header);
    }
    free(edits.items);
    if (opened.view && (opened.elf = elf_memory((char *)opened.view, opened.view_size)))
        opened.dwarf = dwarf_begin_elf(opened.elf, DWARF_C_READ, NULL);
    return opened;
}

struct bytes dwarf_file_section(const struct dwarf_file *file, const char *name)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        Elf64_Shdr header;
        const char *found = read_header(file->elf, section, &header);
        if (found && !strcmp(found, name))
            return contents_of(bytes_of(file->view, file->view_size), &header);
    }
    return (struct bytes){0};
}

void dwarf_file_close(struct dwarf_file *file)
{
    dwarf_end(file->dwarf);
    elf_end(file->elf);
    if (file->view)
        munmap(file->view, file->view_size);
}
