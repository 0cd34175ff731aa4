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

static bool is_closure_type(Dwarf_Die *die)
{
    return dwarf_tag(die) == DW_TAG_structure_type && !dwarf_diename(die);
}

Dwarf_Die located_entry_of(Dwarf_Die *function)
{
    if (dwarf_hasattr_integrate(function, DW_AT_decl_line) ||
        strncmp(dwarf_diename(function) ?: "", "operator()", strlen("operator()")) != 0)
        return *function;
    Dwarf_Die declaration = declaration_of(function), type;
    return find_enclosing_scope(&declaration, &type) ? type : *function;
}

static uint64_t position_of(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0, column = 0;
    dwarf_formudata(dwarf_attr(die, DW_AT_decl_line, &attribute), &line);
    dwarf_formudata(dwarf_attr(die, DW_AT_decl_column, &attribute), &column);
    return line << 32 | column;
}

static unsigned count_closures_before(Dwarf_Die *scope, uint64_t position, int depth)
{
    unsigned count = 0;
    Dwarf_Die child;
    if (depth == SCOPES_MAX || dwarf_child(scope, &child))
        return 0;
    do {
        if (dwarf_tag(&child) == DW_TAG_lexical_block)
            count += count_closures_before(&child, position, depth + 1);
        else
            count += is_closure_type(&child) && position_of(&child) < position;
    } while (!dwarf_siblingof(&child, &child));
    return count;
}

/* A function's lambdas are numbered in the order of the source. `scope` may be NULL. */
static char *own_name(Dwarf_Die *die, Dwarf_Die *scope)
{
    if (dwarf_diename(die))
        return FORMATTED("%s", dwarf_diename(die));
    if (dwarf_tag(die) == DW_TAG_namespace)
        return FORMATTED("(anonymous namespace)");
    if (!scope || dwarf_tag(scope) != DW_TAG_subprogram)
        return FORMATTED("{lambda}");
    return FORMATTED("{lambda#%u}", 1 + count_closures_before(scope, position_of(die), 0));
}

static const char *qualified_name(Dwarf_Die *die, struct text_cache *cache, int depth)
{
    Dwarf_Die declaration = declaration_of(die), scope;
    const char *name = text_cache_find(cache, declaration.addr);
    if (name)
        return name;
    if (depth == SCOPES_MAX || !find_enclosing_scope(&declaration, &scope))
        return text_cache_add(cache, declaration.addr, own_name(die, NULL));
    char *own = own_name(die, &scope);
    char *whole = FORMATTED("%s::%s", qualified_name(&scope, cache, depth + 1), own);
    free(own);
    return text_cache_add(cache, declaration.addr, whole);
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
