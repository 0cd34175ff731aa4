#include "decoder/symbols/dwarf_file.h"

#include "decoder/symbols/inflate.h"
#include "decoder/symbols/regular_file.h"
#include "decoder/symbols/text.h"

#include <dwarf.h>
#include <errno.h>
#include <gelf.h>
#include <unistd.h>

/* Without .gnu_debugaltlink, libdw cannot follow it to a file whose build id nobody checked. */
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

/* libdw inflates every section that it knows as it opens a file, but skips those with no bits. */
static void prepare_sections(struct dwarf_file *file)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names))
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(file->elf, names, header.sh_name) : NULL;
        if (name && is_unwanted(name)) {
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section, &header);
        } else if (name && header.sh_flags & SHF_COMPRESSED && elf_ndxscn(section) != names) {
            ARRAY_PUSH(&file->inflated, inflate_section(section));
        }
    }
}

struct dwarf_file dwarf_file_open(const struct elf_file *file)
{
    elf_version(EV_CURRENT);
    struct dwarf_file opened = {
        .elf = file ? elf_begin(file->descriptor, ELF_C_READ_MMAP_PRIVATE, NULL) : NULL};
    if (opened.elf) {
        prepare_sections(&opened);
        opened.dwarf = dwarf_begin_elf(opened.elf, DWARF_C_READ, NULL);
    }
    return opened;
}

void dwarf_file_close(struct dwarf_file *file)
{
    dwarf_end(file->dwarf);
    elf_end(file->elf);
    for (size_t i = 0; i < file->inflated.count; i++)
        free(file->inflated.items[i]);
    free(file->inflated.items);
}

/* Frees the path. */
static bool is_harmless_to_open(char *path)
{
    int descriptor = open_regular_file(path);
    bool harmless = descriptor >= 0 || errno != ENOEXEC;
    if (descriptor >= 0)
        close(descriptor);
    free(path);
    return harmless;
}

/* libdw looks beside the file and in the unit's directory, and would block on a FIFO there. */
static bool split_paths_are_harmless(const struct elf_file *file, Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &attribute)
                                            ?: dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute));
    if (!name)
        return false;
    if (name[0] == '/')
        return is_harmless_to_open(FORMATTED("%s", name));
    char *beside = realpath(file->path, NULL);
    if (!beside)
        return false;
    *strrchr(beside, '/') = '\0';
    const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)) ?: "";
    bool harmless = is_harmless_to_open(FORMATTED("%s/%s", beside, name)) &&
                    is_harmless_to_open(
                        FORMATTED("%s/%s/%s", *directory == '/' ? "" : beside, directory, name));
    free(beside);
    return harmless;
}

Dwarf_Die dwarf_file_unit_root(const struct elf_file *file, Dwarf_Die *unit)
{
    Dwarf_Die split;
    if (split_paths_are_harmless(file, unit) &&
        !dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) && split.addr)
        return split;
    return *unit;
}
