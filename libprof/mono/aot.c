#include "libprof/mono/aot.h"

#include "libprof/mono/code_memory.h"
#include "libprof/mono/frame_rules.h"
#include "libprof/mono/stubs.h"

#include <dlfcn.h>
#include <link.h>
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

bool aot_contains(const void *address)
{
    struct dl_find_object object;
    return _dl_find_object((void *)address, &object) == 0;
}

/*
 * Only a segment is sure to be readable throughout. The headers are read in place, since Mono may
 * hold its own locks here and the loader's must not be taken under them.
 */
static struct range segment_around(const uint8_t *address)
{
    struct dl_find_object object;
    if (_dl_find_object((void *)address, &object) != 0)
        return (struct range){0};
    const uint8_t *base = object.dlfo_map_start;
    const Elf64_Ehdr *file = object.dlfo_map_start;
    const Elf64_Phdr *headers = (const Elf64_Phdr *)(base + file->e_phoff);
    for (const Elf64_Phdr *header = headers; header < headers + file->e_phnum; header++) {
        const uint8_t *start = (const uint8_t *)(object.dlfo_link_map->l_addr + header->p_vaddr);
        struct range segment = {start, start + header->p_filesz};
        if (header->p_type == PT_LOAD && contains(segment, address))
            return segment;
    }
    return (struct range){0};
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
