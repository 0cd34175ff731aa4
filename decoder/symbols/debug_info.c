#include "decoder/symbols/debug_info.h"

#include "decoder/symbols/dwarf_file.h"
#include "decoder/symbols/dwarf_names.h"
#include "decoder/symbols/dwarf_scopes.h"
#include "decoder/symbols/split_dwarf.h"
#include "decoder/text/formatted.h"

#include <dwarf.h>

struct unit {
    Dwarf_Die die;
    struct scopes *scopes; /* NULL until they are needed */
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
    return split_dwarf_root(info->split, &unit->die, &root) ? root : unit->die;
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

static const char *without_dot(const char *path)
{
    while (path[0] == '.' && path[1] == '/')
        path += 2;
    return path;
}

/* libdw has already put the unit's directory before the files that lie directly in it. */
static char *join_path(const char *directory, const char *file)
{
    size_t length = directory ? strlen(directory) : 0;
    if (file[0] == '/' || !length || (!strncmp(file, directory, length) && file[length] == '/'))
        return FORMATTED("%s", file);
    return FORMATTED("%s/%s", directory, without_dot(file));
}

static const char *full_path(struct debug_info *info, struct unit *unit, const char *file)
{
    if (!file || !strcmp(file, "???")) /* libdw's name for file 0 before DWARF 5 */
        return NULL;
    const char *path = text_cache_find(&info->paths, file);
    if (path)
        return path;
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
    return text_cache_add(&info->paths, file, join_path(directory, file));
}

static struct source_frame running_place(struct debug_info *info, struct unit *unit,
                                         uint64_t address)
{
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int line = 0;
    dwarf_lineno(row, &line);
    return (struct source_frame){.file = full_path(info, unit, dwarf_linesrc(row, NULL, NULL)),
                                 .line = line};
}

static struct source_frame calling_place(struct debug_info *info, struct unit *unit,
                                         Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line = 0;
    Dwarf_Files *files;
    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line);
    struct source_frame place = {.line = line};
    if (!dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) &&
        !dwarf_getsrcfiles(&unit->die, &files, NULL))
        place.file = full_path(info, unit, dwarf_filesrc(files, file, NULL, NULL));
    return place;
}

/* Not dwarf_decl_line, which asserts on what a damaged file can hold. */
static uint32_t start_line_of(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0;
    dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_line, &attribute), &line);
    return line;
}

void debug_info_frames_at(struct debug_info *info, uint64_t address, source_frames *frames)
{
    const struct range *range = ranges_find(&info->unit_ranges, address);
    if (!range)
        return;
    struct unit *unit = &info->units.items[range->value];
    const struct scopes *scopes = scopes_of(info, unit);
    struct source_frame frame = running_place(info, unit, address);
    for (struct scope *scope = scopes_find(scopes, address); scope; scope = scope_host(scope)) {
        frame.symbol = name_of_function(&scope->die, &info->names);
        frame.start_line = start_line_of(&scope->die);
        if (!scope_host(scope))
            break;
        frame.copy = scopes_copy_of(scopes, scope);
        ARRAY_PUSH(frames, frame);
        frame = calling_place(info, unit, &scope->die);
    }
    ARRAY_PUSH(frames, frame);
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
