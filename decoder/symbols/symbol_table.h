/* The functions in a binary's symbol tables, indexed by address. A zeroed table is empty. */
#ifndef DECODER_SYMBOLS_SYMBOL_TABLE_H
#define DECODER_SYMBOLS_SYMBOL_TABLE_H

#include "decoder/symbols/elf_file.h"
#include "decoder/symbols/ranges.h"

struct table_entry {
    const char *name; /* valid while its ELF file is open */
    const char *file; /* the source file that it is private to; or NULL */
    bool global;
    bool weak;
    bool obsolete; /* kept only for programs that were linked against an old version */
};

struct symbol_table {
    ARRAY(struct table_entry) entries;
    struct ranges functions;
    struct ranges labels;    /* symbols with no size, as assembly has; each runs to the next */
    struct ranges variables; /* those that could hold a lock */
    bool uses_gnat;          /* Ada's runtime is linked in or imported */
};

struct symbol {
    const char *name; /* NULL if there is none */
    uint64_t start;
    uint64_t end;
    const struct table_entry *entry; /* NULL unless the symbol is a table's */
};

/* Adds the file's full symbol table or, if it has none, the dynamic one. */
void symbol_table_read(struct symbol_table *table, const struct elf_file *file);

void symbol_table_add(struct symbol_table *table, struct symbol function);

/* Needed after the last addition. */
void symbol_table_sort(struct symbol_table *table);

/* Of several names for one function, these give the one that its callers write. */
struct symbol symbol_table_function_at(const struct symbol_table *table, uint64_t address);
struct symbol symbol_table_label_at(const struct symbol_table *table, uint64_t address);
struct symbol symbol_table_variable_at(const struct symbol_table *table, uint64_t address);

void symbol_table_free(struct symbol_table *table);

#endif
