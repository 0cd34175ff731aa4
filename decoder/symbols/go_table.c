/* The layouts are those of pcHeader, moduledata and _func in the runtime's symtab.go. */
#include "decoder/symbols/go_table.h"

#include "common/array.h"
#include "common/search.h"

#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1
#define CODE_UNIT     (HAS_LINK_REGISTER ? 4 : 1) /* bytes, in the tables of values */

enum {
    HEADER_POINTER_SIZE = 7,
    HEADER_FUNCTION_COUNT = 8,
    HEADER_NAMES = 32,
    HEADER_VALUES = 56,
    HEADER_FUNCTIONS = 64,
    HEADER_SIZE = 72,
    FUNCTION_NAME = 4,
    FUNCTION_FRAME_SIZES = 16,
    FUNCTION_FLAGS_GO_1_18 = 37,
    FUNCTION_FLAGS_GO_1_20 = 41,
    INDEX_ENTRY_SIZE = 8, /* the offsets of a function's code and of its record */
    FLAG_TOP_FRAME = 1,
    FLAG_WRITES_SP = 2,
};

static struct cursor cursor_from(struct bytes bytes, uint64_t offset)
{
    struct cursor cursor = cursor_over(bytes);
    cursor_take(&cursor, offset);
    return cursor;
}

static uint64_t number_at(struct bytes bytes, uint64_t offset, size_t size)
{
    struct cursor cursor = cursor_from(bytes, offset);
    return cursor_fixed(&cursor, size);
}

static struct bytes part_named_at(struct bytes whole, uint64_t field)
{
    struct cursor rest = cursor_from(whole, number_at(whole, field, 8));
    return cursor_take(&rest, rest.left);
}

bool go_table_parse(struct go_table *table, struct bytes whole)
{
    *table = (struct go_table){0};
    uint32_t magic = number_at(whole, 0, 4);
    if ((magic != MAGIC_GO_1_18 && magic != MAGIC_GO_1_20) ||
        number_at(whole, HEADER_POINTER_SIZE, 1) != WORD_SIZE)
        return false;
    struct go_table parsed = {
        .text = number_at(whole, GO_HEADER_TEXT, 8),
        .function_count = number_at(whole, HEADER_FUNCTION_COUNT, 8),
        .flags_offset = magic == MAGIC_GO_1_18 ? FUNCTION_FLAGS_GO_1_18 : FUNCTION_FLAGS_GO_1_20,
        .functions = part_named_at(whole, HEADER_FUNCTIONS),
        .names = part_named_at(whole, HEADER_NAMES),
        .values = part_named_at(whole, HEADER_VALUES),
    };
    if (parsed.names.size + HEADER_SIZE > whole.size ||
        parsed.names.size <= parsed.functions.size ||
        parsed.function_count >= parsed.functions.size / INDEX_ENTRY_SIZE)
        return false;
    *table = parsed;
    return true;
}

void go_table_open(struct go_table *table, struct view section, struct view module,
                   struct view text)
{
    if (go_table_parse(table, bytes_of(section.data, section.size)) && !table->text)
        table->text =
            number_at(bytes_of(module.data, module.size), GO_MODULE_TEXT, 8) ?: text.start;
}

uintptr_t go_table_start(const struct go_table *table, size_t index)
{
    return table->text + number_at(table->functions, index * INDEX_ENTRY_SIZE, 4);
}

static uint64_t field_of(const struct go_table *table, size_t index, size_t field, size_t size)
{
    uint64_t record = number_at(table->functions, index * INDEX_ENTRY_SIZE + 4, 4);
    return number_at(table->functions, record + field, size);
}

const char *go_table_name(const struct go_table *table, size_t index)
{
    struct cursor name = cursor_from(table->names, field_of(table, index, FUNCTION_NAME, 4));
    return name.left && memchr(name.at, 0, name.left) ? (const char *)name.at : "";
}

/* The table is pairs of a signed change and how much code it holds for. -1 if none does. */
static int32_t value_at(const struct go_table *table, uint32_t list, uint64_t offset)
{
    struct cursor pairs = cursor_from(table->values, list);
    uint32_t value = -1;
    for (uint64_t end = 0; list && pairs.left;) {
        uint32_t change = cursor_varint(&pairs);
        if (!change && end)
            break;
        value += -(change & 1) ^ change >> 1;
        end += cursor_varint(&pairs) * CODE_UNIT;
        if (offset < end)
            return (int32_t)value;
    }
    return -1;
}

/* Any other function that writes the stack pointer has its usual frame for nearly all its time. */
static enum go_role role_by_name(const char *name)
{
    static const struct {
        const char *name;
        enum go_role role;
    } known[] = {{"runtime.mcall", GO_ROOT},          {"runtime.morestack", GO_ROOT},
                 {"runtime.gogo", GO_ROOT},           {"gogo", GO_ROOT},
                 {"runtime.systemstack", GO_SWITCH},  {"runtime.nanotime1", GO_SWITCH},
                 {"runtime.walltime", GO_SWITCH},     {"time.now", GO_SWITCH},
                 {"runtime.asmcgocall", GO_CGO_CALL}, {"runtime.asyncPreempt", GO_INJECTED},
                 {"runtime.sigpanic", GO_INJECTED}};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (!strcmp(name, known[i].name))
            return known[i].role;
    }
    return GO_ORDINARY;
}

bool go_table_find(const struct go_table *table, uintptr_t address, struct go_function *function)
{
    size_t count = PARTITION_POINT(i, table->function_count, go_table_start(table, i) <= address);
    if (!count || address >= go_table_start(table, count))
        return false;
    size_t index = count - 1;
    unsigned flags = field_of(table, index, table->flags_offset, 1);
    *function = (struct go_function){go_table_start(table, index), go_table_start(table, count),
                                     .role = flags & FLAG_TOP_FRAME ? GO_ROOT : GO_ORDINARY};
    if ((flags & FLAG_WRITES_SP || HAS_LINK_REGISTER) && !(flags & FLAG_TOP_FRAME))
        function->role = role_by_name(go_table_name(table, index));
    function->frame_size =
        value_at(table, field_of(table, index, FUNCTION_FRAME_SIZES, 4), address - function->start);
    return function->frame_size >= 0 && function->frame_size < INT32_MAX - WORD_SIZE;
}

/*
 * On Arm a frame has its return address at the bottom, and the caller's frame pointer just below
 * that. To inject a call, the runtime first makes room to save the link register.
 */
static union rule rule_with_link(const struct go_function *function)
{
    int64_t size = function->frame_size;
    int64_t whole = size + (function->role == GO_INJECTED ? STACK_ALIGNMENT : 0);
    return rule_make(RULE_SP, whole, size ? -whole - WORD_SIZE : 0, size ? -whole : 0);
}

/*
 * Go's runtime injects calls, as when it preempts a goroutine, so any address can be a return
 * address.
 */
union rule go_function_rule(const struct go_function *function)
{
    union rule rule = {.kind = RULE_STOP};
    if (function->role == GO_ROOT)
        rule.kind = RULE_OUTERMOST;
    else if (function->role == GO_ORDINARY || function->role == GO_INJECTED)
        rule = HAS_LINK_REGISTER
                   ? rule_with_link(function)
                   : (union rule){.kind = RULE_SP,
                                  .frame_size = function->frame_size + WORD_SIZE,
                                  .saved_fp = function->frame_size ? FRAME_POINTER_OFFSET : 0};
    rule.is_return_site = true;
    return rule;
}
