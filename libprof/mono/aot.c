#include "libprof/mono/aot.h"

#include "libprof/mono/code_memory.h"
#include "libprof/mono/frame_rules.h"
#include "libprof/mono/stubs.h"
#include "libprof/signal/modules/loader.h"

#include <mono/metadata/appdomain.h>

#define METHOD_ALIGNMENT 16
#define PLT_ENTRY_SIZE   10 /* jmp [rip + slot], then four bytes of data */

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

static bool is_plt_entry(struct range text, const uint8_t *entry)
{
    return contains(text, entry) && text.end - entry >= PLT_ENTRY_SIZE && entry[0] == 0xff &&
           entry[1] == 0x25;
}

/* It takes two entries in a row, so that stray bytes cannot pass for the table. */
static void add_plt(struct range text, const uint8_t *entry)
{
    static _Atomic(const uint8_t *) last_named; /* spares nearly every call the look-up */
    if (last_named == text.start || !is_plt_entry(text, entry + PLT_ENTRY_SIZE))
        return;
    last_named = text.start;
    if (!code_memory_first_sight(text.end - 1))
        return;
    struct range table = {entry, entry};
    while (is_plt_entry(text, table.end))
        table.end += PLT_ENTRY_SIZE;
    while (is_plt_entry(text, table.start - PLT_ENTRY_SIZE))
        table.start -= PLT_ENTRY_SIZE;
    stub_add(table.start, table.end - table.start, "aot_call");
}

void aot_follow_calls(const uint8_t *code, size_t size, void (*found)(MonoJitInfo *callee))
{
    struct range text = segment_around(code);
    /* Bytes that only look like a call lead outside the image, or to no method's start. */
    for (size_t offset = 0; offset + CALL_SIZE <= size; offset++) {
        const uint8_t *target = call_target(code + offset);
        if (is_plt_entry(text, target)) {
            add_plt(text, target);
        } else if (contains(text, target) && (uintptr_t)target % METHOD_ALIGNMENT == 0 &&
                   code_memory_first_sight(target)) {
            MonoJitInfo *callee = mono_jit_info_table_find(mono_domain_get(), (void *)target);
            if (callee && mono_jit_info_get_code_start(callee) == target)
                found(callee);
        }
    }
}
