#include "decoder/symbols/symbols.h"

#include "decoder/symbols/debug_info.h"
#include "decoder/symbols/debuginfod.h"
#include "decoder/symbols/disassemble.h"
#include "decoder/symbols/go_table.h"
#include "decoder/symbols/names.h"
#include "decoder/symbols/status.h"
#include "decoder/symbols/stubs.h"
#include "decoder/symbols/text_cache.h"
#include "decoder/text/formatted.h"
#include "unwind/eh_frame.h"

#include <inttypes.h>

struct binary {
    char *path;
    struct symbol_search search;
    struct binary_files files;
    struct binary_status status;
    bool is_go;
    struct symbol_table table;

    /* Read when first needed. */
    struct ranges *unwind_ranges;
    struct debug_info *debug_info;

    struct text_cache undecorated;
    struct text_cache demangled;
};

static void read_symbols(struct binary *binary)
{
    const struct elf_file *file = binary->files.symbols ?: binary->files.image;
    if (!file)
        return;
    binary->is_go = is_go_binary(file);
    symbol_table_read(&binary->table, file);
    if (!binary->files.symbols)
        go_table_read(&binary->table, file);
    symbol_table_sort(&binary->table);
}

struct binary *binary_open(const struct binary_identity *identity,
                           const struct symbol_search *search)
{
    struct binary *binary = allocated(calloc(1, sizeof *binary));
    binary->path = allocated(strdup(identity->path));
    binary->search = *search;
    binary->files = locate_binary(identity, search);
    binary->status = status_describe(binary->path, &binary->files);
    read_symbols(binary);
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
        return trusted ? label : (struct symbol){NULL, address, address};
    }
    const char *name = symbol_table_label_at(&binary->table, range->start).name;
    if (label.name && label.start > range->start)
        return label;
    if (!name && !strcmp(binary->path, VDSO_PATH))
        name = name_of_jump_to(binary->files.image, &binary->table, range->start);
    return (struct symbol){name, range->start, range->end};
}

static struct symbol_frame frame_named(struct binary *binary, const char *symbol)
{
    const char *mangled = text_cache_find(&binary->undecorated, symbol)
                              ?: text_cache_add(&binary->undecorated, symbol,
                                                name_undecorated(symbol, binary->is_go));
    const char *name = text_cache_find(&binary->demangled, symbol)
                           ?: text_cache_add(&binary->demangled, symbol, name_demangled(mangled));
    return (struct symbol_frame){.name = name ?: mangled, .mangled_name = mangled};
}

static struct symbol_frame placed(struct symbol_frame frame, const struct source_frame *source)
{
    frame.file = source->file;
    frame.line = source->line;
    frame.start_line = source->start_line;
    return frame;
}

/* What one call of binary_resolve works with. */
struct lookup {
    struct binary *binary;
    enum symbol_detail detail;
    source_frames sources;
    ARRAY(struct symbol_frame) frames;
    char *made_name;
    char *made_mangled_name;
};

/* An inlined function takes the name of its out-of-line copy, so that the two count as one. */
static void add_inlined_frame(struct lookup *lookup, const struct source_frame *source)
{
    struct binary *binary = lookup->binary;
    const char *symbol =
        symbol_table_function_at(&binary->table, source->copy).name ?: source->symbol;
    if (symbol)
        ARRAY_PUSH(&lookup->frames, placed(frame_named(binary, symbol), source));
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
    debug_info_frames_at(binary->debug_info, address, &lookup->sources);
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

/* Adds the frames at the address, and gives the symbol of the outermost. */
static struct symbol add_frames(struct lookup *lookup, uint64_t address)
{
    struct binary *binary = lookup->binary;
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
    ARRAY_PUSH(&lookup->frames, placed(frame, &host));
    return function;
}

void binary_resolve(struct binary *binary, const uint64_t *addresses, size_t count,
                    enum symbol_detail detail, symbol_receiver *receive, void *context)
{
    struct lookup lookup = {.binary = binary, .detail = detail};
    for (size_t i = 0; i < count; i++) {
        struct symbol function = add_frames(&lookup, addresses[i]);
        receive(context, i,
                &(struct symbol_chain){.frames = lookup.frames.items,
                                       .depth = lookup.frames.count,
                                       .named = function.name,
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

void binary_close(struct binary *binary)
{
    text_cache_free(&binary->undecorated);
    text_cache_free(&binary->demangled);
    debug_info_close(binary->debug_info);
    if (binary->unwind_ranges)
        ranges_free(binary->unwind_ranges);
    free(binary->unwind_ranges);
    symbol_table_free(&binary->table);
    status_free(&binary->status);
    binary_files_close(&binary->files);
    free(binary->path);
    free(binary);
}
