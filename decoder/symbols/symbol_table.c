#include "decoder/symbols/symbol_table.h"

#include <elf.h>
#include <stdlib.h>

#define LOCK_SIZE_MIN 40

static uint32_t add_entry(struct symbol_table *table, struct table_entry entry)
{
    ARRAY_PUSH(&table->entries, entry);
    return table->entries.count - 1;
}

void symbol_table_add(struct symbol_table *table, struct symbol function)
{
    uint32_t entry = add_entry(table, (struct table_entry){.name = function.name, .global = true});
    ranges_add(&table->functions, function.start, function.end, entry);
}

/* libbfd has no public call for these fields. Its ELF symbols begin so, as elf-bfd.h has it. */
struct elf_symbol {
    asymbol symbol;
    bfd_vma value;
    bfd_vma size;
    unsigned long name;
    unsigned char info;
    unsigned char other;
};

static bool has_obsolete_version(asymbol *symbol)
{
    bool hidden = false;
    if (symbol->flags & BSF_DYNAMIC)
        bfd_get_symbol_version_string(symbol->the_bfd, symbol, false, &hidden);
    const char *version = strchr(symbol->name, '@');
    return hidden || (version && version[1] != '@');
}

/* On Arm, $x and $d only mark where code and data begin. */
static bool is_mapping_symbol(const char *name)
{
    return name[0] == '$' && (name[1] == 'x' || name[1] == 'd') && (!name[2] || name[2] == '.');
}

/* Local symbols follow their file's symbol, but so may those that the linker made local. */
static void add_symbol(struct symbol_table *table, asymbol *symbol, const char *file)
{
    const struct elf_symbol *fields = (const void *)symbol;
    bool is_static = symbol->flags & BSF_LOCAL && ELF64_ST_VISIBILITY(fields->other) == STV_DEFAULT;
    const asection *section = symbol->section;
    /* A lock is named by the variable that holds it. */
    bool is_variable = symbol->flags & BSF_OBJECT && section->flags & SEC_ALLOC &&
                       !(section->flags & (SEC_READONLY | SEC_THREAD_LOCAL));
    if (is_variable && fields->size >= LOCK_SIZE_MIN && symbol->name) {
        uint64_t start = bfd_asymbol_value(symbol);
        ranges_add(&table->variables, start, start + fields->size,
                   add_entry(table, (struct table_entry){.name = symbol->name}));
    }
    if (!(section->flags & SEC_CODE) || symbol->flags & (BSF_SECTION_SYM | BSF_FILE | BSF_OBJECT) ||
        !symbol->name || !*symbol->name || is_mapping_symbol(symbol->name))
        return;
    uint32_t entry = add_entry(table, (struct table_entry){
                                          .name = symbol->name,
                                          .file = is_static && *file ? file : NULL,
                                          .weak = symbol->flags & BSF_WEAK,
                                          .global = symbol->flags & BSF_GLOBAL,
                                          .obsolete = has_obsolete_version(symbol),
                                      });
    uint64_t start = bfd_asymbol_value(symbol);
    if (fields->size)
        ranges_add(&table->functions, start, start + fields->size, entry);
    else
        ranges_add(&table->labels, start, section->vma + section->size, entry);
}

void symbol_table_read(struct symbol_table *table, const struct elf_file *file)
{
    bool full = elf_file_has_symbol_table(file);
    long size = full ? bfd_get_symtab_upper_bound(file->bfd)
                     : bfd_get_dynamic_symtab_upper_bound(file->bfd);
    if (size <= 0)
        return;
    asymbol **symbols = allocated(malloc(size));
    long count = full ? bfd_canonicalize_symtab(file->bfd, symbols)
                      : bfd_canonicalize_dynamic_symtab(file->bfd, symbols);
    const char *source = "";
    for (long i = 0; i < count; i++) {
        const char *name = symbols[i]->name ?: "";
        if (symbols[i]->flags & BSF_FILE)
            source = name;
        table->uses_gnat |= !strncmp(name, "__gnat_", strlen("__gnat_"));
        add_symbol(table, symbols[i], source);
    }
    free(symbols);
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

void symbol_table_sort(struct symbol_table *table)
{
    ranges_sort(&table->functions);
    ranges_sort(&table->labels);
    ranges_sort(&table->variables);
    for (size_t i = 0; i < table->labels.list.count; i++) {
        struct range *label = &table->labels.list.items[i];
        label->end = smaller(label->end, ranges_next_start(&table->labels, label->start));
        label->end = smaller(label->end, ranges_next_start(&table->functions, label->start));
        /*
         * A label inside a function belongs to that function, and says nothing of the code after
         * it.
         */
        if (ranges_find(&table->functions, label->start))
            label->end = label->start;
    }
}

/* The vDSO's plain aliases would make libc's clock_gettime seem to call itself. */
static size_t obscurity(const char *name)
{
    return strncmp(name, "__vdso_", strlen("__vdso_")) ? 1 + strspn(name, "_") : 0;
}

/* Puts read before __read, free before cfree, strchr before index, and open before open64. */
static bool is_better_known(const struct table_entry *a, const struct table_entry *b)
{
    if (obscurity(a->name) != obscurity(b->name))
        return obscurity(a->name) < obscurity(b->name);
    if (a->obsolete != b->obsolete)
        return b->obsolete;
    if (a->global != b->global)
        return a->global;
    size_t a_length = strcspn(a->name, "@"), b_length = strcspn(b->name, "@");
    return a_length != b_length ? a_length < b_length : strcmp(a->name, b->name) < 0;
}

static struct symbol best_alias(const struct symbol_table *table, const struct range *range)
{
    if (!range)
        return (struct symbol){0};
    const struct table_entry *best = &table->entries.items[range->value];
    for (const struct range *alias = range_outer(range); alias && alias->start == range->start;
         alias = range_outer(alias)) {
        if (is_better_known(&table->entries.items[alias->value], best))
            best = &table->entries.items[alias->value];
    }
    return (struct symbol){best->name, range->start, range->end, best};
}

struct symbol symbol_table_function_at(const struct symbol_table *table, uint64_t address)
{
    return best_alias(table, ranges_find(&table->functions, address));
}

struct symbol symbol_table_label_at(const struct symbol_table *table, uint64_t address)
{
    return best_alias(table, ranges_find(&table->labels, address));
}

struct symbol symbol_table_variable_at(const struct symbol_table *table, uint64_t address)
{
    return best_alias(table, ranges_find(&table->variables, address));
}

void symbol_table_free(struct symbol_table *table)
{
    free(table->entries.items);
    ranges_free(&table->functions);
    ranges_free(&table->labels);
    ranges_free(&table->variables);
}
