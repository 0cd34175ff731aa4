#include "libprof/mono/aot.h"

#include "libprof/mono/code_memory.h"
#include "libprof/mono/frame_rules.h"
#include "libprof/mono/stubs.h"
#include "libprof/signal/modules/loader.h"

#include <mono/metadata/appdomain.h>

#define METHOD_ALIGNMENT 16

struct range {
    const uint8_t *start;
    const uint8_t *end;
};

static bool contains(struct range range, const uint8_t *address)
{
    return address >= range.start && address < range.end;
}

__attribute__((constructor)) static void meet_loader(void)
{
    loader_init();
}

/* Mono may hold its own locks here, so the loader's must not be taken. */
bool aot_contains(const void *address)
{
    struct image image;
    return loader_find((uintptr_t)address, &(struct address_range){0}, &image);
}

/* Only a segment is sure to be readable throughout. */
static struct range segment_around(const uint8_t *address)
{
    struct image image;
    if (!loader_find((uintptr_t)address, &(struct address_range){0}, &image) ||
        !loader_read_headers(&image))
        return (struct range){0};
    struct view segment = image_segment_at(&image, (uintptr_t)address, PF_R);
    return segment.size ? (struct range){segment.data, segment.data + segment.size}
                        : (struct range){0};
}

/* The size of the entry that lies here, or 0. */
static size_t plt_entry_at(struct range text, const uint8_t *entry)
{
    return contains(text, entry) ? plt_entry_size(entry, text.end - entry) : 0;
}

/* It takes two entries in a row, so that stray bytes cannot pass for the table. */
static void add_plt(struct range text, const uint8_t *entry)
{
    static _Atomic(const uint8_t *) last_named; /* spares nearly every call the look-up */
    size_t size = plt_entry_at(text, entry);
    if (last_named == text.start || !plt_entry_at(text, entry + size))
        return;
    last_named = text.start;
    if (!code_memory_first_sight(text.end - 1))
        return;
    struct range table = {entry, entry};
    while (plt_entry_at(text, table.end))
        table.end += size;
    while (plt_entry_at(text, table.start - size))
        table.start -= size;
    stub_add(table.start, table.end - table.start, "aot_call");
}

void aot_follow_calls(const uint8_t *code, size_t size, void (*found)(MonoJitInfo *callee))
{
    struct range text = segment_around(code);
    /* Bytes that only look like a call lead outside the image, or to no method's start. */
    for (size_t offset = 0; offset < size; offset++) {
        const uint8_t *target = call_target(code + offset, size - offset);
        if (plt_entry_at(text, target)) {
            add_plt(text, target);
        } else if (contains(text, target) && (uintptr_t)target % METHOD_ALIGNMENT == 0 &&
                   code_memory_first_sight(target)) {
            MonoJitInfo *callee = mono_jit_info_table_find(mono_domain_get(), (void *)target);
            if (callee && mono_jit_info_get_code_start(callee) == target)
                found(callee);
        }
    }
}
