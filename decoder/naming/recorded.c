#include "decoder/naming/recorded.h"

#include "decoder/symbols/names.h"

#include <stdlib.h>

typedef ARRAY(const char *) string_list;

/* Number 0 stands for no string. */
static string_list split_strings(struct bytes text)
{
    string_list strings = {0};
    ARRAY_PUSH(&strings, NULL);
    struct cursor rest = cursor_over(text);
    for (const uint8_t *end; rest.left && (end = memchr(rest.at, 0, rest.left));)
        ARRAY_PUSH(&strings, (const char *)cursor_take(&rest, end + 1 - rest.at).data);
    return strings;
}

static const char *take_string(struct cursor *cursor, const string_list *strings)
{
    uint64_t number = cursor_varint(cursor);
    if (number >= strings->count)
        cursor_fail(cursor);
    return cursor->failed ? NULL : strings->items[number];
}

static void read_functions(struct recorded_names *names, const struct names_record *record,
                           const string_list *strings)
{
    string_list symbols = split_strings(record->symbols);
    struct cursor fields = cursor_over(record->functions);
    for (size_t i = 1; i < symbols.count; i++) {
        struct symbol_frame function = {.mangled_name = symbols.items[i]};
        function.name = take_string(&fields, strings);
        function.origin = take_string(&fields, strings);
        function.start_file = take_string(&fields, strings);
        function.start_line = cursor_varint(&fields);
        if (!fields.failed)
            ARRAY_PUSH(&names->functions, function);
    }
    free(symbols.items);
}

static void keep_best(struct recorded_names *names, uint64_t address, struct recorded_address entry)
{
    uint32_t number = intern(&names->address_index, &address, sizeof address);
    if (number == names->addresses.count)
        ARRAY_EXTEND(&names->addresses, 1);
    struct recorded_address *kept = &names->addresses.items[number];
    if ((entry.flags & ADDRESS_QUALITY_MASK) > (kept->flags & ADDRESS_QUALITY_MASK))
        *kept = entry;
}

void recorded_names_add(struct recorded_names *names, const struct names_record *record)
{
    string_list strings = split_strings(record->strings);
    size_t first = names->functions.count;
    read_functions(names, record, &strings);
    size_t count = names->functions.count - first;

    struct cursor steps = cursor_over(record->addresses), chains = cursor_over(record->chains);
    for (uint64_t address = 0; steps.left;) {
        address += cursor_varint(&steps);
        struct recorded_address entry = {.first_frame = names->frames.count};
        entry.flags = cursor_varint(&chains);
        entry.depth = cursor_varint(&chains);
        for (uint32_t i = 0; i < entry.depth && !chains.failed; i++) {
            uint64_t number = cursor_varint(&chains);
            if (number >= count)
                cursor_fail(&chains);
            struct recorded_frame frame = {.function = first + number};
            frame.file = take_string(&chains, &strings);
            frame.line = cursor_varint(&chains);
            ARRAY_PUSH(&names->frames, frame);
        }
        if (steps.failed || chains.failed || !entry.depth)
            break;
        keep_best(names, address, entry);
    }
    free(strings.items);
}

static bool are_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

void recorded_names_gather(struct recorded_names *names, const struct streams *streams,
                           const struct binary_definition *binary)
{
    for (size_t i = 0; i < streams->names.count; i++) {
        const struct names_record *record = &streams->names.items[i];
        if (are_equal(record->build_id, binary->build_id) &&
            are_equal(record->path, bytes_of_text(binary->path, SIZE_MAX)) &&
            (binary->build_id.size || (record->file_size == binary->module.file_size &&
                                       record->file_modified == binary->module.file_modified)))
            recorded_names_add(names, record);
    }
}

static const struct recorded_address *find(const struct recorded_names *names, uint64_t address)
{
    uint32_t number = intern_find(&names->address_index, &address, sizeof address);
    return number == INTERN_ABSENT ? NULL : &names->addresses.items[number];
}

enum name_quality recorded_names_quality(const struct recorded_names *names, uint64_t address)
{
    const struct recorded_address *entry = find(names, address);
    return entry ? entry->flags & ADDRESS_QUALITY_MASK : NAMES_NONE;
}

static struct symbol_frame function_at(struct recorded_names *names, size_t index)
{
    struct symbol_frame *function = &names->functions.items[index];
    if (!function->name) {
        char *demangled = name_demangled(function->mangled_name, DIALECT_PLAIN);
        ARRAY_PUSH(&names->demangled, demangled);
        function->name = demangled ?: function->mangled_name;
    }
    return *function;
}

struct symbol_chain recorded_names_chain(struct recorded_names *names, uint64_t address,
                                         enum symbol_detail detail)
{
    const struct recorded_address *entry = find(names, address);
    names->chain.count = 0;
    for (uint32_t i = detail == SYMBOLS_INLINES ? 0 : entry->depth - 1; i < entry->depth; i++) {
        const struct recorded_frame *recorded = &names->frames.items[entry->first_frame + i];
        struct symbol_frame frame = function_at(names, recorded->function);
        frame.file = recorded->file;
        frame.line = recorded->line;
        if (detail == SYMBOLS_FUNCTIONS)
            frame = (struct symbol_frame){frame.name, frame.mangled_name, .origin = frame.origin};
        ARRAY_PUSH(&names->chain, frame);
    }
    return (struct symbol_chain){.frames = names->chain.items,
                                 .depth = names->chain.count,
                                 .named = entry->flags & ADDRESS_NAMED,
                                 .from_memory = entry->flags & ADDRESS_FROM_MEMORY,
                                 .kind = entry->flags >> ADDRESS_KIND_SHIFT & ADDRESS_KIND_MASK,
                                 .quality = entry->flags & ADDRESS_QUALITY_MASK,
                                 .start = address};
}

void recorded_names_free(struct recorded_names *names)
{
    for (size_t i = 0; i < names->demangled.count; i++)
        free(names->demangled.items[i]);
    free(names->demangled.items);
    free(names->functions.items);
    free(names->frames.items);
    free(names->addresses.items);
    free(names->chain.items);
    intern_free(&names->address_index);
}
