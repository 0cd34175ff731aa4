/*
 * Reads an input as a names record, writes what it holds as new records, and checks that those read
 * the same. It also reads the input as a runtime's name, and as an ELF file without sections.
 */
#include "decoder/naming/names_encoder.h"
#include "decoder/naming/recorded.h"
#include "decoder/naming/runtime_names.h"
#include "decoder/symbols/segments.h"
#include "tests/fuzz/target.h"

#include <elf.h>
#include <stdlib.h>
#include <unistd.h>

static uint64_t address_at(const struct recorded_names *names, uint32_t number)
{
    return *(const uint64_t *)intern_key(&names->address_index, number).data;
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? !strcmp(a, b) : a == b;
}

/* A chain that is too long for a record loses its innermost frames. */
static void check_same(const struct symbol_chain *first, const struct symbol_chain *second)
{
    assert(second->depth <= first->depth);
    assert(first->named == second->named && first->kind == second->kind);
    for (size_t i = 0; i < second->depth; i++) {
        const struct symbol_frame *a = &first->frames[first->depth - second->depth + i];
        const struct symbol_frame *b = &second->frames[i];
        assert(same_text(a->name, b->name) && same_text(a->mangled_name, b->mangled_name));
        assert(same_text(a->file, b->file) && same_text(a->start_file, b->start_file));
        assert(same_text(a->origin, b->origin) && a->line == b->line &&
               a->start_line == b->start_line);
    }
}

static void round_trip(const struct names_record *record)
{
    struct recorded_names first = {0}, second = {0};
    struct pack pack = {0};
    struct names_encoder encoder = {&(struct binary_definition){.path = "/app"}, .pack = &pack};
    recorded_names_add(&first, record);
    for (uint32_t i = 0; i < first.addresses.count && !pack_full(&pack); i++) {
        if (recorded_names_quality(&first, address_at(&first, i)) == NAMES_NONE)
            continue;
        struct symbol_chain chain =
            recorded_names_chain(&first, address_at(&first, i), SYMBOLS_INLINES);
        names_encoder_add(&encoder, address_at(&first, i), &chain);
    }
    names_encoder_flush(&encoder);

    for (uint32_t i = 0; i < intern_count(&pack.records); i++) {
        struct names_record written;
        assert(record_get_names(&(struct record){RECORD_NAMES, intern_key(&pack.records, i)},
                                &written));
        recorded_names_add(&second, &written);
    }
    for (uint32_t i = 0; i < second.addresses.count; i++) {
        uint64_t address = address_at(&second, i);
        struct symbol_chain before = recorded_names_chain(&first, address, SYMBOLS_INLINES);
        struct symbol_chain after = recorded_names_chain(&second, address, SYMBOLS_INLINES);
        check_same(&before, &after);
    }
    recorded_names_free(&first);
    recorded_names_free(&second);
    pack_free(&pack);
}

static void read_as_runtime_name(struct bytes input)
{
    struct string_pool strings = {0};
    struct runtime_name name = runtime_name_read(&strings, string_pool_bytes(&strings, input),
                                                 string_pool_text(&strings, PERF_MAP_MODULE));
    assert(name.name && name.recorded && *name.module);
    string_pool_free(&strings);
}

static void read_as_segments(struct bytes input)
{
    if (input.size < sizeof(Elf64_Ehdr) || memcmp(input.data, ELFMAG, SELFMAG) != 0)
        return;
    void *aligned = memcpy(allocated(malloc(input.size)), input.data, input.size);
    struct bytes file = bytes_of(aligned, input.size);
    int rebuilt = lacks_sections(file) ? sections_from_segments(file) : -1;
    if (rebuilt >= 0)
        close(rebuilt);
    free(aligned);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = bytes_of(data, size);
    struct names_record record;
    if (record_get_names(&(struct record){RECORD_NAMES, input}, &record))
        round_trip(&record);
    read_as_runtime_name(input);
    read_as_segments(input);
    return 0;
}
