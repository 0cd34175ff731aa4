/*
 * libdw joins a skeleton to its split unit only by opening the path that the skeleton names, and
 * has no call to offer it a file. But that path may be stale or a FIFO, or the unit may be in a
 * package. So we find the file ourselves, and give libdw stand-ins for the skeletons. They all
 * name one descriptor in /proc/self/fd, which we point at each unit's file in turn.
 */
#include "decoder/symbols/split_dwarf.h"

#include "common/intern.h"
#include "decoder/symbols/dwarf_package.h"
#include "decoder/symbols/elf_writer.h"
#include "decoder/text/formatted.h"
#include "format/writer.h"

#include <dwarf.h>
#include <fcntl.h>
#include <unistd.h>

#define STAND_IN_SIZE_MAX 96

struct split_dwarf {
    struct split_search search;
    ARRAY(struct dwarf_file) packages;
    int slot; /* the descriptor that the stand-ins name */
    struct dwarf_file stand_in_file;
    struct intern_table unit_ids;
    ARRAY(Dwarf_CU *) stand_ins; /* for each of the ids */
};

/* The two kinds of stand-in: abbreviation 4 is GNU's extension of DWARF 4, and 5 is DWARF 5's. */
#define LEB128(code) ((code)&0x7f) | 0x80, (code) >> 7
/* clang-format off */
static const uint8_t abbreviations[] = {
    4, DW_TAG_compile_unit, DW_CHILDREN_no,
    LEB128(DW_AT_GNU_dwo_id), DW_FORM_data8,
    DW_AT_low_pc, DW_FORM_addr,
    LEB128(DW_AT_GNU_addr_base), DW_FORM_sec_offset,
    LEB128(DW_AT_GNU_ranges_base), DW_FORM_sec_offset,
    LEB128(DW_AT_GNU_dwo_name), DW_FORM_string,
    0, 0,
    5, DW_TAG_skeleton_unit, DW_CHILDREN_no,
    DW_AT_low_pc, DW_FORM_addr,
    DW_AT_addr_base, DW_FORM_sec_offset,
    DW_AT_rnglists_base, DW_FORM_sec_offset,
    DW_AT_dwo_name, DW_FORM_string,
    0, 0,
    0,
};
/* clang-format on */

/* Gives its id, or 0 if the unit is of another type. */
static uint64_t id_of(Dwarf_CU *unit, uint8_t wanted_type)
{
    uint8_t type;
    uint64_t id;
    return !dwarf_cu_info(unit, NULL, &type, NULL, NULL, &id, NULL, NULL) && type == wanted_type
               ? id
               : 0;
}

bool is_skeleton_unit(Dwarf_Die *unit)
{
    return id_of(unit->cu, DW_UT_skeleton);
}

static Dwarf_Attribute *either(Dwarf_Die *die, unsigned name, unsigned gnu_name,
                               Dwarf_Attribute *attribute)
{
    return dwarf_attr(die, name, attribute) ?: dwarf_attr(die, gnu_name, attribute);
}

static void write_stand_in(struct writer *unit, Dwarf_Die *skeleton, Dwarf_Half version,
                           const char *path)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr low = 0;
    Dwarf_Word addresses = 0, ranges = 0;
    dwarf_formaddr(dwarf_attr(skeleton, DW_AT_low_pc, &attribute), &low);
    dwarf_formudata(either(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base, &attribute), &addresses);
    dwarf_formudata(either(skeleton, DW_AT_rnglists_base, DW_AT_GNU_ranges_base, &attribute),
                    &ranges);

    writer_fixed(unit, 0, 4); /* the length, which is set below */
    writer_fixed(unit, version, 2);
    if (version == 5)
        writer_put(unit, (uint8_t[]){DW_UT_skeleton, sizeof low, 0, 0, 0, 0}, 6);
    else
        writer_put(unit, (uint8_t[]){0, 0, 0, 0, sizeof low, 4}, 6);
    writer_fixed(unit, id_of(skeleton->cu, DW_UT_skeleton), 8);
    if (version == 5)
        writer_fixed(unit, 5, 1);
    writer_fixed(unit, low, sizeof low);
    writer_fixed(unit, addresses, 4);
    writer_fixed(unit, ranges, 4);
    writer_put(unit, path, strlen(path) + 1);
    unit->data[0] = unit->size - 4;
}

static void make_stand_ins(struct split_dwarf *split, const struct dwarf_file *skeletons)
{
    char *path = FORMATTED("/proc/self/fd/%d", split->slot);
    ARRAY(uint8_t) units = {0};
    Dwarf_Half version;
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         !dwarf_get_units(skeletons->dwarf, unit, &unit, &version, NULL, &die, NULL);) {
        uint8_t bytes[STAND_IN_SIZE_MAX];
        struct writer stand_in = writer_over(bytes, sizeof bytes);
        if (die.addr && is_skeleton_unit(&die))
            write_stand_in(&stand_in, &die, version < 5 ? 4 : 5, path);
        memcpy(ARRAY_EXTEND(&units, stand_in.size), bytes, stand_in.size);
    }
    struct new_section sections[] = {
        {.name = ".debug_info", .contents = bytes_of(units.items, units.count)},
        {.name = ".debug_abbrev", .contents = bytes_of(abbreviations, sizeof abbreviations)},
        {.name = ".debug_addr"},
        {.name = ".debug_ranges"},
        {.name = ".debug_rnglists"},
    };
    for (size_t i = 2; i < COUNT_OF(sections); i++)
        sections[i].contents = dwarf_file_section(skeletons, sections[i].name);
    struct elf_file *file = elf_file_adopt(
        elf_write((const Elf64_Ehdr *)skeletons->view, sections, COUNT_OF(sections)), path);
    split->stand_in_file = dwarf_file_open(file);
    elf_file_close(file);
    free(units.items);
    free(path);

    for (Dwarf_CU *unit = NULL;
         !dwarf_get_units(split->stand_in_file.dwarf, unit, &unit, NULL, NULL, NULL, NULL);) {
        uint64_t id = id_of(unit, DW_UT_skeleton);
        if (intern(&split->unit_ids, &id, sizeof id) == split->stand_ins.count)
            ARRAY_PUSH(&split->stand_ins, unit);
    }
}

/* Frees the path. */
static void try_package(struct split_dwarf *split, char *path)
{
    struct elf_file *file = elf_file_open(path);
    if (file)
        ARRAY_PUSH(&split->packages, dwarf_file_open(file));
    elf_file_close(file);
    free(path);
}

struct split_dwarf *split_dwarf_open(const struct dwarf_file *skeletons,
                                     const struct split_search *search)
{
    struct split_dwarf *split = allocated(calloc(1, sizeof *split));
    split->search = *search;
    split->slot = open("/dev/null", O_RDONLY | O_CLOEXEC);
    make_stand_ins(split, skeletons);

    const char *binary = search->binary_path;
    try_package(split, FORMATTED("%s.dwp", binary));
    if (strcmp(search->debug_path, binary) != 0)
        try_package(split, FORMATTED("%s.dwp", search->debug_path));
    try_package(split, FORMATTED(SYSTEM_DEBUG_DIRECTORY "%s.dwp", binary));
    for (size_t i = 0; i < search->directory_count; i++)
        try_package(split, FORMATTED("%s/%s.dwp", search->directories[i], basename(binary)));
    return split;
}

/* A descriptor of the file, if it holds the unit; or else -1. Frees the path. */
static int try_object(char *path, uint64_t id)
{
    struct elf_file *file = elf_file_open(path);
    struct dwarf_file object = dwarf_file_open(file);
    int found = -1;
    for (Dwarf_CU *unit = NULL;
         found < 0 && !dwarf_get_units(object.dwarf, unit, &unit, NULL, NULL, NULL, NULL);) {
        if (id_of(unit, DW_UT_split_compile) == id)
            found = dup(file->descriptor);
    }
    dwarf_file_close(&object);
    elf_file_close(file);
    free(path);
    return found;
}

static int find_object(const struct split_search *search, Dwarf_Die *skeleton, uint64_t id)
{
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(either(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute)) ?: "";
    const char *built_in = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute)) ?: "";
    const char *beside = search->debug_path;
    int length = basename(beside) - beside;

    int file = try_object(FORMATTED("%s/%s", *name == '/' ? "" : built_in, name), id);
    if (file < 0)
        file = try_object(FORMATTED("%.*s%s/%s", length, beside, built_in, name), id);
    if (file < 0)
        file = try_object(FORMATTED("%.*s%s", length, beside, name), id);
    if (file < 0)
        file = try_object(FORMATTED("%.*s%s", length, beside, basename(name)), id);
    for (size_t i = 0; file < 0 && i < 2 * search->directory_count; i++)
        file = try_object(
            FORMATTED("%s/%s", search->directories[i / 2], i % 2 ? basename(name) : name), id);
    return file;
}

bool split_dwarf_root(struct split_dwarf *split, Dwarf_Die *skeleton, Dwarf_Die *root)
{
    uint64_t id = id_of(skeleton->cu, DW_UT_skeleton);
    uint32_t number = intern_find(&split->unit_ids, &id, sizeof id);
    if (number == INTERN_ABSENT)
        return false;
    int file = -1;
    for (size_t i = 0; file < 0 && i < split->packages.count; i++)
        file = dwarf_package_extract(&split->packages.items[i], id);
    if (file < 0 && (file = find_object(&split->search, skeleton, id)) < 0)
        return false;
    bool offered = dup3(file, split->slot, O_CLOEXEC) >= 0;
    close(file);
    return offered &&
           !dwarf_cu_info(split->stand_ins.items[number], NULL, NULL, NULL, root, NULL, NULL,
                          NULL) &&
           root->addr;
}

void split_dwarf_close(struct split_dwarf *split)
{
    if (!split)
        return;
    dwarf_file_close(&split->stand_in_file);
    for (size_t i = 0; i < split->packages.count; i++)
        dwarf_file_close(&split->packages.items[i]);
    if (split->slot >= 0)
        close(split->slot);
    free(split->packages.items);
    free(split->stand_ins.items);
    intern_free(&split->unit_ids);
    free(split);
}
