#include "decoder/symbols/debug_info.h"

#include "decoder/symbols/dwarf_file.h"
#include "decoder/symbols/dwarf_names.h"
#include "decoder/symbols/dwarf_scopes.h"
#include "decoder/symbols/source_path.h"
#include "decoder/symbols/split_dwarf.h"

#include <dwarf.h>

struct unit {
    Dwarf_Die die;
    struct scopes *scopes; /* NULL until they are needed */
    bool lacks_split_unit;
};

struct debug_info {
    struct split_search split_search;
    struct split_dwarf *split; /* NULL until it is needed */
    struct dwarf_file own;
    struct dwarf_file shared;
    ARRAY(struct unit) units;
    struct ranges unit_ranges;
    struct text_cache names;
    struct text_cache paths;
};

/* .debug_aranges would be quicker, but clang leaves it out. */
static void index_units(struct debug_info *info)
{
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         !dwarf_get_units(info->own.dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
        if (die.addr && add_ranges_of_entry(&info->unit_ranges, &die, info->units.count))
            ARRAY_PUSH(&info->units, ((struct unit){.die = die}));
    }
    ranges_sort(&info->unit_ranges);
}

struct debug_info *debug_info_open(const char *path, const struct binary_files *files,
                                   const struct symbol_search *search)
{
    struct debug_info *info = allocated(calloc(1, sizeof *info));
    info->split_search = (struct split_search){path, files->dwarf->path, search->directories,
                                               search->directory_count};
    info->own = dwarf_file_open(files->dwarf);
    if (!info->own.dwarf)
        return info;
    info->shared = dwarf_file_open(files->shared_dwarf);
    if (info->shared.dwarf)
        dwarf_setalt(info->own.dwarf, info->shared.dwarf);
    index_units(info);
    return info;
}

static Dwarf_Die root_of(struct debug_info *info, struct unit *unit)
{
    if (!is_skeleton_unit(&unit->die))
        return unit->die;
    if (!info->split)
        info->split = split_dwarf_open(&info->own, &info->split_search);
    Dwarf_Die root;
    unit->lacks_split_unit = !split_dwarf_root(info->split, &unit->die, &root);
    return unit->lacks_split_unit ? unit->die : root;
}

static const struct scopes *scopes_of(struct debug_info *info, struct unit *unit)
{
    if (!unit->scopes) {
        Dwarf_Die root = root_of(info, unit);
        unit->scopes = allocated(malloc(sizeof *unit->scopes));
        *unit->scopes = scopes_read(&root);
    }
    return unit->scopes;
}

static const char *full_path(struct debug_info *info, Dwarf_Die *unit, const char *file)
{
    if (!file || !strcmp(file, "???")) /* libdw's name for file 0 before DWARF 5 */
        return NULL;
    const char *path = text_cache_find(&info->paths, file);
    if (path)
        return path;
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    return text_cache_add(&info->paths, file, source_path(directory, file));
}

static struct source_frame running_line(struct debug_info *info, struct unit *unit,
                                        uint64_t address)
{
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int line = 0;
    dwarf_lineno(row, &line);
    return (struct source_frame){
        .file = full_path(info, &unit->die, dwarf_linesrc(row, NULL, NULL)), .line = line};
}

/* Not dwarf_decl_line and dwarf_decl_file, which assert on what a damaged file can hold. */
static uint32_t number_in(Dwarf_Attribute *attribute)
{
    Dwarf_Word number = 0;
    dwarf_formudata(attribute, &number);
    return number;
}

/* The number is into the files of the attribute's own unit, or of a split unit's skeleton. */
static const char *file_in(struct debug_info *info, struct unit *unit, Dwarf_Attribute *attribute)
{
    uint8_t type;
    Dwarf_Die owner;
    Dwarf_Files *files;
    if (!attribute || dwarf_cu_info(attribute->cu, NULL, &type, &owner, NULL, NULL, NULL, NULL))
        return NULL;
    if (type == DW_UT_split_compile)
        owner = unit->die;
    if (dwarf_getsrcfiles(&owner, &files, NULL))
        return NULL;
    return full_path(info, &owner, dwarf_filesrc(files, number_in(attribute), NULL, NULL));
}

static struct source_frame calling_line(struct debug_info *info, struct unit *unit,
                                        Dwarf_Die *inlined)
{
    Dwarf_Attribute file, line;
    return (struct source_frame){
        .file = file_in(info, unit, dwarf_attr(inlined, DW_AT_call_file, &file)),
        .line = number_in(dwarf_attr(inlined, DW_AT_call_line, &line))};
}

static void describe(struct debug_info *info, struct unit *unit, struct scope *scope)
{
    Dwarf_Attribute attribute;
    Dwarf_Die located = located_entry_of(&scope->die);
    scope->described = true;
    scope->symbol = name_of_function(&scope->die, &info->names);
    scope->start_line = number_in(dwarf_attr_integrate(&located, DW_AT_decl_line, &attribute));
    scope->start_file =
        file_in(info, unit, dwarf_attr_integrate(&located, DW_AT_decl_file, &attribute));
    scope->is_private = !dwarf_hasattr_integrate(&scope->die, DW_AT_external);
}

bool debug_info_frames_at(struct debug_info *info, uint64_t address, source_frames *frames)
{
    const struct range *range = ranges_find(&info->unit_ranges, address);
    if (!range)
        return true;
    struct unit *unit = &info->units.items[range->value];
    const struct scopes *scopes = scopes_of(info, unit);
    struct source_frame frame = running_line(info, unit, address);
    for (struct scope *scope = scopes_find(scopes, address); scope; scope = scope_host(scope)) {
        if (!scope->described)
            describe(info, unit, scope);
        frame.symbol = scope->symbol;
        frame.start_file = scope->start_file;
        frame.start_line = scope->start_line;
        frame.is_private = scope->is_private;
        if (!scope_host(scope))
            break;
        frame.copy = scopes_copy_of(scopes, scope);
        ARRAY_PUSH(frames, frame);
        frame = calling_line(info, unit, &scope->die);
    }
    ARRAY_PUSH(frames, frame);
    return !unit->lacks_split_unit;
}

void debug_info_close(struct debug_info *info)
{
    if (!info)
        return;
    for (size_t i = 0; i < info->units.count; i++) {
        if (info->units.items[i].scopes)
            scopes_free(info->units.items[i].scopes);
        free(info->units.items[i].scopes);
    }
    free(info->units.items);
    ranges_free(&info->unit_ranges);
    text_cache_free(&info->names);
    text_cache_free(&info->paths);
    split_dwarf_close(info->split);
    dwarf_file_close(&info->own);
    dwarf_file_close(&info->shared);
    free(info);
}
