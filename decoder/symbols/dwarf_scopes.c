#include "decoder/symbols/dwarf_scopes.h"

#include "decoder/symbols/dwarf_names.h"

#include <dwarf.h>

#define NESTING_MAX 512
#define NO_HOST     UINT32_MAX

/* Linkers move the code that they discard to address 0, or to 1 where 0 would end a list. */
#define DISCARDED_ADDRESS_MAX 1

uint64_t add_ranges_of_entry(struct ranges *ranges, Dwarf_Die *die, uint32_t value)
{
    uint64_t first = 0;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        if (start > DISCARDED_ADDRESS_MAX && start < end) {
            ranges_add(ranges, start, end, value);
            first = first ?: start;
        }
    }
    return first;
}

static void note_copy(struct scopes *scopes, Dwarf_Die *function, uint64_t address)
{
    const void *key = declaration_of(function).addr;
    if (intern(&scopes->declarations, &key, sizeof key) == scopes->copies.count)
        ARRAY_PUSH(&scopes->copies, address);
}

/* Gives the new scope's index, or NO_HOST if the entry has no code. */
static uint32_t add_scope(struct scopes *scopes, Dwarf_Die *die, uint32_t host)
{
    uint32_t index = scopes->list.count;
    uint64_t address = add_ranges_of_entry(&scopes->ranges, die, index);
    if (!address)
        return NO_HOST;
    ARRAY_PUSH(&scopes->list,
               ((struct scope){.die = *die, .host_distance = host == NO_HOST ? 0 : index - host}));
    if (host == NO_HOST)
        note_copy(scopes, die, address);
    return index;
}

static void read_children(struct scopes *scopes, Dwarf_Die *parent, uint32_t host, int depth)
{
    Dwarf_Die die;
    if (depth == NESTING_MAX || dwarf_child(parent, &die))
        return;
    do {
        switch (dwarf_tag(&die)) {
        case DW_TAG_subprogram:
            if (!dwarf_hasattr(&die, DW_AT_declaration))
                read_children(scopes, &die, add_scope(scopes, &die, NO_HOST), depth + 1);
            break;
        case DW_TAG_inlined_subroutine:
            if (host != NO_HOST)
                read_children(scopes, &die, add_scope(scopes, &die, host), depth + 1);
            break;
        case DW_TAG_lexical_block:
        case DW_TAG_namespace:
        case DW_TAG_module:
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
        case DW_TAG_enumeration_type: /* in Rust, these have methods */
            read_children(scopes, &die, host, depth + 1);
            break;
        }
    } while (!dwarf_siblingof(&die, &die));
}

struct scopes scopes_read(Dwarf_Die *unit_root)
{
    struct scopes scopes = {0};
    read_children(&scopes, unit_root, NO_HOST, 0);
    ranges_sort(&scopes.ranges);
    return scopes;
}

struct scope *scopes_find(const struct scopes *scopes, uint64_t address)
{
    /* A scope comes after its hosts. Its range can span two of theirs, and so seem the outer. */
    struct scope *innermost = NULL;
    for (const struct range *range = ranges_find(&scopes->ranges, address); range;
         range = range_outer(range)) {
        struct scope *scope = &scopes->list.items[range->value];
        if (address < range->end && (!innermost || scope > innermost))
            innermost = scope;
    }
    return innermost;
}

struct scope *scope_host(struct scope *scope)
{
    return scope->host_distance ? scope - scope->host_distance : NULL;
}

uint64_t scopes_copy_of(const struct scopes *scopes, struct scope *scope)
{
    const void *key = declaration_of(&scope->die).addr;
    uint32_t number = intern_find(&scopes->declarations, &key, sizeof key);
    return number == INTERN_ABSENT ? 0 : scopes->copies.items[number];
}

void scopes_free(struct scopes *scopes)
{
    free(scopes->list.items);
    ranges_free(&scopes->ranges);
    intern_free(&scopes->declarations);
    free(scopes->copies.items);
}
