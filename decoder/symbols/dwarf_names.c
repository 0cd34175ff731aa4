#include "decoder/symbols/dwarf_names.h"

#include "decoder/text/formatted.h"

#include <dwarf.h>

/* Damaged DWARF can refer to itself. */
#define REFERENCES_MAX 16
#define SCOPES_MAX     32

Dwarf_Die declaration_of(Dwarf_Die *function)
{
    Dwarf_Die die = *function;
    for (int i = 0; i < REFERENCES_MAX; i++) {
        Dwarf_Attribute reference;
        Dwarf_Die referred;
        if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &reference)
                                   ?: dwarf_attr(&die, DW_AT_specification, &reference),
                               &referred))
            break;
        die = referred;
    }
    return die;
}

/* Entries do not link to their parents, but each one's descendants come before its next sibling. */
static bool find_enclosing_scope(Dwarf_Die *die, Dwarf_Die *scope)
{
    Dwarf_Die parent, child, next;
    bool found = false;
    if (!dwarf_diecu(die, &parent, NULL, NULL))
        return false;
    for (; !dwarf_child(&parent, &child); parent = child) {
        while (child.addr < die->addr && !dwarf_siblingof(&child, &next) && next.addr <= die->addr)
            child = next;
        if (child.addr >= die->addr)
            break;
        if (dwarf_tag(&child) != DW_TAG_lexical_block) {
            *scope = child;
            found = true;
        }
    }
    return found;
}

static const char *own_name(Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    if (name)
        return name;
    return dwarf_tag(die) == DW_TAG_namespace ? "(anonymous namespace)" : "{lambda}";
}

static const char *qualified_name(Dwarf_Die *die, struct text_cache *cache, int depth)
{
    Dwarf_Die declaration = declaration_of(die), scope;
    const char *name = text_cache_find(cache, declaration.addr);
    if (name)
        return name;
    if (depth == SCOPES_MAX || !find_enclosing_scope(&declaration, &scope))
        return text_cache_add(cache, declaration.addr, FORMATTED("%s", own_name(die)));
    const char *prefix = qualified_name(&scope, cache, depth + 1);
    return text_cache_add(cache, declaration.addr, FORMATTED("%s::%s", prefix, own_name(die)));
}

static bool is_cpp(Dwarf_Die *die)
{
    Dwarf_Die unit;
    int language = dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

const char *name_of_function(Dwarf_Die *function, struct text_cache *cache)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(
        dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute)
            ?: dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &attribute));
    if (!name && (name = dwarf_diename(function)) && is_cpp(function))
        name = qualified_name(function, cache, 0);
    return name && *name ? name : NULL;
}
