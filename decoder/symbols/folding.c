/* A symbol table shows folded functions just as it shows the aliases of one function. */
#include "decoder/symbols/folding.h"

#include "common/intern.h"
#include "decoder/text/formatted.h"

bool linker_can_fold(const struct elf_file *file)
{
    struct bytes comment = elf_file_section(file, ".comment").contents;
    return elf_file_section(file, ".note.gnu.gold-version").contents.size ||
           (comment.size && (memmem(comment.data, comment.size, "LLD", strlen("LLD")) ||
                             memmem(comment.data, comment.size, "mold", strlen("mold"))));
}

/* An alias in C is mostly weak, or reserved like __read, or a variant like open64. */
static bool looks_like_alias(const struct table_entry *a, const struct table_entry *b)
{
    return !name_is_mangled(a->name) && (a->weak || a->name[0] == '_' || strstr(a->name, b->name));
}

static bool are_distinct(const struct table_entry *a, const struct table_entry *b,
                         bool linker_folds)
{
    if (a->obsolete || b->obsolete)
        return false;
    if (name_is_mangled(a->name) && name_is_mangled(b->name))
        return true;
    /* With any linker, gcc folds the static functions of one file. */
    return (linker_folds || (a->file && a->file == b->file)) && !looks_like_alias(a, b) &&
           !looks_like_alias(b, a);
}

char *folded_name(const struct symbol_table *table, const struct symbol *function,
                  enum symbol_dialect dialect, bool linker_folds)
{
    const struct range *first = ranges_find(&table->functions, function->start);
    if (!first || !function->entry || !range_outer(first))
        return NULL;

    /* A constructor has several symbols, which all read the same. */
    struct intern_table shown = {0};
    char *own = name_shown(function->name, dialect);
    intern(&shown, own, strlen(own) + 1);
    for (const struct range *other = first; other && other->start == function->start;
         other = range_outer(other)) {
        const struct table_entry *entry = &table->entries.items[other->value];
        if (other->end == function->end && are_distinct(function->entry, entry, linker_folds)) {
            char *name = name_shown(entry->name, dialect);
            intern(&shown, name, strlen(name) + 1);
            free(name);
        }
    }
    uint32_t others = intern_count(&shown) - 1;
    const char *other = others ? (const char *)intern_key(&shown, 1).data : NULL;
    char *name = !others ? NULL
                 : others == 1
                     ? FORMATTED("%s [folded with %s]", own, other)
                     : FORMATTED("%s [folded with %s and %u more]", own, other, others - 1);
    intern_free(&shown);
    free(own);
    return name;
}
