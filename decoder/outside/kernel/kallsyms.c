#include "decoder/outside/kernel/kallsyms.h"

#include "common/search.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/*
 * /proc/kallsyms gives no sizes. An address further than this past a symbol is taken to be in code
 * that it does not list.
 */
#define FUNCTION_SIZE_MAX (256u << 10)

static int by_address(const void *left, const void *right)
{
    const struct kernel_function *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->name > b->name) - (a->name < b->name);
}

/* Padding before a function, and the bounds of sections, share an address with real functions. */
static bool is_marker(const char *name)
{
    return !strncmp(name, "__pfx_", 6) || !strncmp(name, "__cfi_", 6) ||
           strstr(name, "text_start") || strstr(name, "text_end");
}

/* "ffffffff81000000 T name\t[module]" */
static void take_line(struct kallsyms *symbols, char *line)
{
    char *rest;
    uint64_t address = strtoull(line, &rest, 16);
    if (!address || strlen(rest) < sizeof " T x" || !strchr("TtWw", rest[1]))
        return;
    char *name = rest + strlen(" T ");
    /* The compiler marks its copies of a function as in "name.isra.0" and "name.cold". */
    size_t size = strcspn(name, ".\t\n");
    name[size] = '\0';
    if (!size || is_marker(name))
        return;
    ARRAY_PUSH(&symbols->functions, ((struct kernel_function){address, symbols->names.count, 0}));
    memcpy(ARRAY_EXTEND(&symbols->names, size + 1), name, size);
}

static void *read_all(void *context)
{
    struct kallsyms *symbols = context;
    FILE *file = fopen("/proc/kallsyms", "re");
    if (file) {
        char *line = NULL;
        for (size_t size = 0; getline(&line, &size, file) > 0;)
            take_line(symbols, line);
        free(line);
        fclose(file);
    }
    if (symbols->functions.count)
        qsort(symbols->functions.items, symbols->functions.count, sizeof(struct kernel_function),
              by_address);
    symbols->is_read = true;
    return NULL;
}

bool kallsyms_ready(struct kallsyms *symbols, bool waits)
{
    if (!symbols->is_asked_for) {
        symbols->is_asked_for = true;
        symbols->has_reader = !pthread_create(&symbols->reader, NULL, read_all, symbols);
        if (!symbols->has_reader)
            read_all(symbols);
    }
    if (symbols->has_reader && (waits || symbols->is_read)) {
        pthread_join(symbols->reader, NULL);
        symbols->has_reader = false;
    }
    return !symbols->has_reader;
}

struct kernel_function *kallsyms_find(const struct kallsyms *symbols, uint64_t address)
{
    struct kernel_function *all = symbols->functions.items;
    size_t count = PARTITION_POINT(i, symbols->functions.count, all[i].address <= address);
    return count && address - all[count - 1].address < FUNCTION_SIZE_MAX ? &all[count - 1] : NULL;
}

void kallsyms_free(struct kallsyms *symbols)
{
    if (symbols->is_asked_for)
        kallsyms_ready(symbols, true);
    free(symbols->functions.items);
    free(symbols->names.items);
}
