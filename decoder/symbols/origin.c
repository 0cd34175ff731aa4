#include "decoder/symbols/origin.h"

#include "format/block.h"

#include <fnmatch.h>
#include <stdlib.h>

/* Link-time optimisation merges the source files, and numbers the private functions instead. */
static bool has_unique_suffix(const char *symbol)
{
    return strstr(symbol, ".lto_priv.") || strstr(symbol, ".llvm.") || strstr(symbol, ".__uniq.");
}

/* Demangling drops the hash that tells Rust's closures apart, and the number of Ada's overloads. */
static bool loses_its_number(const char *symbol, enum symbol_dialect dialect)
{
    return strstr(symbol, "$u7b$closure$u7d$") ||
           (dialect == DIALECT_ADA && !fnmatch("*__[0-9]*", symbol, 0));
}

/* The clone of an inline function is a local symbol in each file, so only the name can tell. */
static bool has_internal_linkage(const char *mangled)
{
    return strstr(mangled, "_GLOBAL__N") || !fnmatch("_Z*L[1-9]*", mangled, 0);
}

struct plain_name {
    uint64_t name_hash;
    const char *file;
};

static struct plain_name plain_name(const char *symbol, const char *file)
{
    return (struct plain_name){block_checksum(bytes_of(symbol, strcspn(symbol, ".@"))), file};
}

static bool has_plain_symbol(struct origins *origins, const char *clone, const char *file)
{
    bool is_filled = intern_count(&origins->plain_names);
    for (size_t i = 0; !is_filled && i < origins->table->entries.count; i++) {
        const struct table_entry *entry = &origins->table->entries.items[i];
        if (!strchr(entry->name, '.') && !name_is_mangled(entry->name)) {
            struct plain_name key = plain_name(entry->name, entry->file);
            intern(&origins->plain_names, &key, sizeof key);
        }
    }
    struct plain_name key = plain_name(clone, file);
    return intern_find(&origins->plain_names, &key, sizeof key) != INTERN_ABSENT;
}

const char *origin_of(struct origins *origins, const struct symbol *function)
{
    if (!function->entry || origins->dialect == DIALECT_GO)
        return NULL;
    const char *symbol = function->name, *file = function->entry->file;
    if (loses_its_number(symbol, origins->dialect))
        return symbol;
    if (name_is_mangled(symbol) && !has_internal_linkage(symbol))
        return NULL;
    if (has_unique_suffix(symbol))
        return symbol;
    /* "parse.cold" is a local symbol even if "parse" is global. */
    bool is_clone_of_global = file && strchr(symbol, '.') && !name_is_mangled(symbol) &&
                              !has_plain_symbol(origins, symbol, file) &&
                              has_plain_symbol(origins, symbol, NULL);
    return is_clone_of_global ? NULL : file;
}

void origins_free(struct origins *origins)
{
    intern_free(&origins->plain_names);
}
