#include "libprof/mono/source_lines.h"

#include <mono/metadata/mono-debug.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/*
 * Each look-up reads the method's line program from its start, so they are limited. libprof keeps
 * only about this many lines of a method anyway.
 */
#define LOOKUPS_MAX 1024

/* Mono's header hands out an array of these, but leaves the type incomplete. */
struct _MonoDebugLineNumberEntry {
    uint32_t il_offset;
    uint32_t native_offset;
};

static int compare_offsets(const void *left, const void *right)
{
    const struct prof_line *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static size_t without_repeats(struct prof_line *lines, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || lines[i].line != lines[kept - 1].line)
            lines[kept++] = lines[i];
    return kept;
}

static void read_lines(struct prof_code *code, MonoDebugMethodInfo *source,
                       const MonoDebugMethodJitInfo *compiled)
{
    struct prof_line *lines = calloc(MIN(compiled->num_line_numbers, LOOKUPS_MAX), sizeof *lines);
    size_t count = 0, stride = 1 + compiled->num_line_numbers / LOOKUPS_MAX;
    for (size_t i = 0; lines && i < compiled->num_line_numbers; i += stride) {
        const MonoDebugLineNumberEntry *entry = &compiled->line_numbers[i];
        MonoDebugSourceLocation *at = mono_debug_method_lookup_location(source, entry->il_offset);
        if (!at)
            continue;
        if (!code->file && at->source_file)
            code->file = strdup(at->source_file);
        code->line = code->line ? MIN(code->line, at->row) : at->row;
        lines[count++] = (struct prof_line){entry->native_offset, at->row};
        mono_debug_free_source_location(at);
    }
    if (count)
        qsort(lines, count, sizeof *lines, compare_offsets);
    code->lines = lines;
    code->line_count = without_repeats(lines, count);
}

void source_lines_find(struct prof_code *code, MonoMethod *method)
{
    MonoDebugMethodInfo *source = mono_debug_enabled() ? mono_debug_lookup_method(method) : NULL;
    if (!source)
        return;
    MonoDebugMethodJitInfo *compiled = mono_debug_find_method(method, mono_domain_get());
    if (!compiled)
        return;
    if (compiled->num_line_numbers)
        read_lines(code, source, compiled);
    mono_debug_free_method_jit_info(compiled);
}

void source_lines_free(struct prof_code *code)
{
    free((void *)code->file);
    free((void *)code->lines);
}
