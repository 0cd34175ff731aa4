#include "decoder/symbols/symbols.h"

#include "decoder/symbols/debug_info.h"
#include "decoder/symbols/debuginfod.h"
#include "decoder/symbols/disassemble.h"
#include "decoder/symbols/folding.h"
#include "decoder/symbols/go_names.h"
#include "decoder/symbols/origin.h"
#include "decoder/symbols/status.h"
#include "decoder/symbols/stubs.h"
#include "decoder/symbols/syscall_helpers.h"
#include "decoder/symbols/text_cache.h"
#include "decoder/text/formatted.h"
#include "unwind/eh_frame.h"

#include <inttypes.h>

struct binary {
    char *path;
    struct symbol_search search;
    struct binary_files files;
    struct binary_status status;

    /* Read when first needed. */
    bool has_table;
    struct symbol_table table;
    enum symbol_dialect dialect;
    bool linker_folds;
    struct origins origins;
    struct ranges *unwind_ranges;
    struct ranges *syscall_helpers;
    struct debug_info *debug_info;

    struct text_cache undecorated;
    struct text_cache demangled;
    struct text_cache folded; /* "" for a function that was not */
};

static void read_symbols(struct binary *binary)
{
    const struct binary_files *files = &binary->files;
    const struct elf_file *file = files->symbols ?: files->image;
    binary->has_table = true;
    if (!file)
        return;
    symbol_table_read(&binary->table, file);
    if (files->mini_symbols)
        symbol_table_read(&binary->table, files->mini_symbols);
    if (!files->symbols)
        go_names_read(&binary->table, file);
    symbol_table_sort(&binary->table);
    binary->dialect = is_go_binary(file)        ? DIALECT_GO
                      : binary->table.uses_gnat ? DIALECT_ADA
                                                : DIALECT_PLAIN;
    binary->linker_folds = linker_can_fold(file);
    binary->origins = (struct origins){.table = &binary->table, .dialect = binary->dialect};
}

struct binary *binary_open(const struct binary_identity *identity,
                           const struct symbol_search *search)
{
    struct binary *binary = allocated(calloc(1, sizeof *binary));
    struct binary_files *files = &binary->files;
    binary->path = allocated(strdup(identity->path));
    binary->search = *search;
    *files = locate_binary(identity, search);
    binary->status = status_describe(binary->path, binary_files_quality(files), files->from_memory,
                                     files->path_error);
    binary->status.found_path = files->image ? files->image->path : NULL;
    return binary;
}

const struct binary_status *binary_status(const struct binary *binary)
{
    return &binary->status;
}

/* The extents of functions, from the unwind tables that even a stripped binary keeps. */
static void read_unwind_ranges(struct elf_file *file, struct ranges *ranges)
{
    struct elf_section section = elf_file_section(file, ".eh_frame");
    struct view table = {section.address, section.contents.size, section.contents.data};
    struct fde fde;
    for (struct view rest = table; eh_frame_next(table, &rest, &fde);)
        ranges_add(ranges, fde.start, fde.start + fde.size, 0);
    ranges_sort(ranges);
}

static const struct range *unwind_range_at(struct binary *binary, uint64_t address)
{
    if (!binary->unwind_ranges) {
        binary->unwind_ranges = allocated(calloc(1, sizeof *binary->unwind_ranges));
        if (binary->files.image)
            read_unwind_ranges(binary->files.image, binary->unwind_ranges);
    }
    return ranges_find(binary->unwind_ranges, address);
}

/* A label has no size, so it names only code that nothing shows to be another function's. */
static struct symbol function_at(struct binary *binary, uint64_t address)
{
    struct symbol function = symbol_table_function_at(&binary->table, address);
    if (function.name)
        return function;
    struct symbol label = symbol_table_label_at(&binary->table, address);
    const struct range *range = unwind_range_at(binary, address);
    if (!range) {
        bool trusted = label.name && binary->files.symbols && !unwind_range_at(binary, label.start);
        return trusted ? label : (struct symbol){NULL, address, address, NULL};
    }
    const char *name = symbol_table_label_at(&binary->table, range->start).name;
    if (label.name && label.start > range->start)
        return label;
    if (!name && !strcmp(binary->path, VDSO_PATH))
        name = name_of_jump_to(binary->files.image, &binary->table, range->start);
    return (struct symbol){name, range->start, range->end, NULL};
}

static struct symbol_frame frame_named(struct binary *binary, const char *symbol)
{
    const char *mangled = text_cache_find(&binary->undecorated, symbol)
                              ?: text_cache_add(&binary->undecorated, symbol,
                                                name_undecorated(symbol, binary->dialect));
    const char *name =
        text_cache_find(&binary->demangled, symbol)
            ?: text_cache_add(&binary->demangled, symbol, name_demangled(mangled, binary->dialect));
    return (struct symbol_frame){.name = name ?: mangled, .mangled_name = mangled};
}

/* NULL unless the function shares its code with others. */
static const char *name_if_folded(struct binary *binary, const struct symbol *function)
{
    if (!function->entry)
        return NULL;
    const char *name = text_cache_find(&binary->folded, function->entry)
                           ?: text_cache_add(&binary->folded, function->entry,
                                             folded_name(&binary->table, function, binary->dialect,
                                                         binary->linker_folds)
                                                 ?: allocated(strdup("")));
    return *name ? name : NULL;
}

/* `function` is its entry in the symbol table, which tells its origin where DWARF does not. */
static struct symbol_frame with_source(struct binary *binary, struct symbol_frame frame,
                                       const struct source_frame *source,
                                       const struct symbol *function)
{
    frame.file = source->file;
    frame.line = source->line;
    frame.start_file = source->start_file;
    frame.start_line = source->start_line;
    if (source->start_file && source->start_line)
        frame.origin = source->is_private ? source->start_file : NULL;
    else
        frame.origin = origin_of(&binary->origins, function);
    return frame;
}

static bool is_nameless_syscall_helper(struct binary *binary, uint64_t address)
{
    if (!binary->files.image || !binary->unwind_ranges)
        return false;
    if (!binary->syscall_helpers) {
        binary->syscall_helpers = allocated(calloc(1, sizeof *binary->syscall_helpers));
        find_syscall_helpers(binary->files.image, &binary->table, binary->unwind_ranges,
                             binary->syscall_helpers);
    }
    return ranges_find(binary->syscall_helpers, address);
}

static enum code_kind kind_of(struct binary *binary, const char *symbol, uint64_t address)
{
    if (symbol ? is_syscall_helper_name(symbol) : is_nameless_syscall_helper(binary, address))
        return CODE_SYSCALL_HELPER;
    /* Go's names have a package; those of the C code that is linked with it do not. */
    return binary->dialect == DIALECT_GO && symbol && strchr(symbol, '.') ? CODE_GO : CODE_ORDINARY;
}

/* What one call of binary_resolve works with. */
struct lookup {
    struct binary *binary;
    enum symbol_detail detail;
    enum name_quality quality; /* at the current address */
    source_frames sources;
    ARRAY(struct symbol_frame) frames;
    char *made_name;
    char *made_mangled_name;
};

/* An inlined function takes the name of its out-of-line copy, so that the two count as one. */
static void add_inlined_frame(struct lookup *lookup, const struct source_frame *source)
{
    struct binary *binary = lookup->binary;
    struct symbol copy = symbol_table_function_at(&binary->table, source->copy);
    if (!copy.name || name_if_folded(binary, &copy))
        copy = (struct symbol){.name = source->symbol};
    if (copy.name)
        ARRAY_PUSH(&lookup->frames,
                   with_source(binary, frame_named(binary, copy.name), source, &copy));
}

/* Adds the frames that were inlined at the address, and gives what is known of their host. */
static struct source_frame add_inlined_frames(struct lookup *lookup, uint64_t address)
{
    struct binary *binary = lookup->binary;
    if (lookup->detail == SYMBOLS_FUNCTIONS || !binary->files.dwarf)
        return (struct source_frame){0};
    if (!binary->debug_info)
        binary->debug_info = debug_info_open(binary->path, &binary->files, &binary->search);
    lookup->sources.count = 0;
    if (!debug_info_frames_at(binary->debug_info, address, &lookup->sources))
        lookup->quality = NAMES_PARTIAL_DWARF;
    if (!lookup->sources.count)
        return (struct source_frame){0};
    for (size_t i = 0; i < lookup->sources.count - 1; i++)
        add_inlined_frame(lookup, &lookup->sources.items[i]);
    return lookup->sources.items[lookup->sources.count - 1];
}

static struct symbol_frame stub_frame(struct lookup *lookup, const char *target)
{
    struct symbol_frame frame = frame_named(lookup->binary, target);
    frame.name = lookup->made_name = FORMATTED("%s@plt", frame.name);
    frame.mangled_name = lookup->made_mangled_name = FORMATTED("%s@plt", frame.mangled_name);
    return frame;
}

static struct symbol_frame unnamed_frame(struct lookup *lookup, uint64_t start)
{
    lookup->made_name = FORMATTED("%s+0x%" PRIx64, basename(lookup->binary->path), start);
    return (struct symbol_frame){.name = lookup->made_name, .mangled_name = lookup->made_name};
}

/* "table+0x40" for a lock within a variable, so that those of an array are told apart. */
static struct symbol_frame variable_frame(struct lookup *lookup, const struct symbol *variable,
                                          uint64_t address)
{
    struct symbol_frame frame = frame_named(lookup->binary, variable->name);
    if (address != variable->start)
        frame.name = frame.mangled_name = lookup->made_name =
            FORMATTED("%s+0x%" PRIx64, frame.name, address - variable->start);
    return frame;
}

/* Adds the frames at the address, and gives the symbol of the outermost. */
static struct symbol add_frames(struct lookup *lookup, uint64_t address)
{
    struct binary *binary = lookup->binary;
    struct symbol variable = symbol_table_variable_at(&binary->table, address);
    if (variable.name) {
        ARRAY_PUSH(&lookup->frames, variable_frame(lookup, &variable, address));
        return (struct symbol){variable.name, address, address + 1, NULL};
    }
    if (binary->files.image) {
        struct symbol stub = plt_stub_at(binary->files.image, &binary->table, address);
        if (stub.name) {
            ARRAY_PUSH(&lookup->frames, stub_frame(lookup, stub.name));
            return stub;
        }
    }
    struct source_frame host = add_inlined_frames(lookup, address);
    struct symbol function = function_at(binary, address);
    function.name = function.name ?: host.symbol;
    struct symbol_frame frame =
        function.name ? frame_named(binary, function.name) : unnamed_frame(lookup, function.start);
    frame.name = name_if_folded(binary, &function) ?: frame.name;
    ARRAY_PUSH(&lookup->frames, with_source(binary, frame, &host, &function));
    return function;
}

void binary_resolve(struct binary *binary, const uint64_t *addresses, size_t count,
                    enum symbol_detail detail, symbol_receiver *receive, void *context)
{
    struct lookup lookup = {.binary = binary, .detail = detail};
    if (count && !binary->has_table)
        read_symbols(binary);
    for (size_t i = 0; i < count; i++) {
        lookup.quality = binary->status.quality;
        struct symbol function = add_frames(&lookup, addresses[i]);
        receive(context, i,
                &(struct symbol_chain){.frames = lookup.frames.items,
                                       .depth = lookup.frames.count,
                                       .named = function.name,
                                       .from_memory = binary->files.from_memory,
                                       .kind = kind_of(binary, function.name, addresses[i]),
                                       .quality = lookup.quality,
                                       .start = function.start,
                                       .size = function.end - function.start});
        free(lookup.made_name);
        free(lookup.made_mangled_name);
        lookup.made_name = lookup.made_mangled_name = NULL;
        lookup.frames.count = 0;
    }
    free(lookup.sources.items);
    free(lookup.frames.items);
}

bool binary_disassemble(struct binary *binary, uint64_t start, uint64_t size,
                        instruction_receiver *receive, void *context)
{
    return binary->files.image && disassemble(binary->files.image, start, size, receive, context);
}

char *binary_download_source(const struct binary *binary, const char *path)
{
    return binary->files.dwarf ? download_source(binary->files.dwarf->build_id, path) : NULL;
}

static void free_ranges(struct ranges *ranges)
{
    if (ranges)
        ranges_free(ranges);
    free(ranges);
}

void binary_close(struct binary *binary)
{
    text_cache_free(&binary->folded);
    text_cache_free(&binary->undecorated);
    text_cache_free(&binary->demangled);
    debug_info_close(binary->debug_info);
    free_ranges(binary->unwind_ranges);
    free_ranges(binary->syscall_helpers);
    origins_free(&binary->origins);
    symbol_table_free(&binary->table);
    status_free(&binary->status);
    binary_files_close(&binary->files);
    free(binary->path);
    free(binary);
}
