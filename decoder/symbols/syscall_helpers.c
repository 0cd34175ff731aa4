#include "decoder/symbols/syscall_helpers.h"

#include "decoder/symbols/disassemble.h"

#include <stdlib.h>

/* read calls __syscall_cancel, that __internal_syscall_cancel, and that __syscall_cancel_arch. */
#define CALL_DEPTH_MAX  3
#define HELPER_SIZE_MAX 512
/* A helper takes the call's number as an argument, where other code has just loaded a constant. */
#define NUMBER_LOAD_REACH 4

struct search {
    const struct elf_file *image;
    const struct symbol_table *exports;
    const struct ranges *extents;
    struct ranges *helpers;
};

struct body {
    ARRAY(uint64_t) callees;
    unsigned since_constant; /* instructions since one that may have loaded a call's number */
    bool makes_any_call;     /* into the kernel, with a number that it was given */
};

bool is_syscall_helper_name(const char *symbol)
{
    return !strcmp(symbol, "__syscall_cancel") || !strcmp(symbol, "__internal_syscall_cancel") ||
           !strcmp(symbol, "__syscall_cancel_arch") ||
           !strcmp(symbol, "__syscall_cancel_arch_start") ||
           !strcmp(symbol, "__syscall_cancel_arch_end");
}

static bool begins_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

/* In AT&T syntax for x86-64, and in arm64's. */
static void read_instruction(void *context, const struct listed_instruction *instruction)
{
    struct body *body = context;
    const char *text = instruction->text;
    bool loads_constant =
        (begins_with(text, "mov") && strchr(text, '$') && strstr(text, ",%eax")) ||
        strstr(text, "%eax,%eax") || begins_with(text, "mov\tx8, #");
    body->since_constant = loads_constant ? 0 : body->since_constant + 1;
    if (begins_with(text, "syscall") || begins_with(text, "svc"))
        body->makes_any_call |= body->since_constant > NUMBER_LOAD_REACH;
    if (instruction->target && (begins_with(text, "call") || begins_with(text, "bl\t")))
        ARRAY_PUSH(&body->callees, instruction->target);
}

/* Whether the function leads to such a call. Adds those that it leads through. */
static bool follow(const struct search *search, uint64_t start, unsigned depth)
{
    const struct range *extent = ranges_find(search->extents, start);
    if (!extent || extent->start != start || extent->end - start > HELPER_SIZE_MAX ||
        (depth && symbol_table_function_at(search->exports, start).name))
        return false;
    struct body body = {.since_constant = NUMBER_LOAD_REACH};
    disassemble(search->image, start, extent->end - start, read_instruction, &body);
    bool leads_there = body.makes_any_call;
    for (size_t i = 0; i < body.callees.count && depth < CALL_DEPTH_MAX; i++)
        leads_there |= follow(search, body.callees.items[i], depth + 1);
    if (leads_there && depth)
        ranges_add(search->helpers, start, extent->end, 0);
    free(body.callees.items);
    return leads_there;
}

static uint64_t start_of(const struct symbol_table *table, const char *name)
{
    for (size_t i = 0; i < table->functions.list.count; i++) {
        const struct range *function = &table->functions.list.items[i];
        if (!strcmp(table->entries.items[function->value].name, name))
            return function->start;
    }
    return 0;
}

void find_syscall_helpers(const struct elf_file *image, const struct symbol_table *exports,
                          const struct ranges *extents, struct ranges *helpers)
{
    if (start_of(exports, "gnu_get_libc_version"))
        follow(&(struct search){image, exports, extents, helpers}, start_of(exports, "read"), 0);
    ranges_sort(helpers);
}
