/*
 * Where glibc has no _dl_find_object, we follow the list that it keeps for debuggers. Another
 * thread may be freeing an entry, so each is probed before it is read, and believed only if it is
 * still linked. No module's own memory is touched but that of the one which holds the address.
 */
#include "libprof/signal/modules/loader.h"

#include "libprof/signal/modules/readable.h"
#include "unwind/processor.h"

#include <link.h>
#include <stdatomic.h>

#pragma weak _r_debug /* musl has none, and there nothing is sampled */

#define ENTRIES_MAX  16384 /* ends a cycle among freed entries */
#define HINT_COUNT   509
#define HINT_GRANULE (64 << 10)

/* struct dl_find_object, which older headers lack. */
struct found_object {
    uint64_t flags;
    uintptr_t start;
    uintptr_t end;
    const struct link_map *entry;
    uint64_t rest[8];
};

typedef int find_object(uintptr_t address, struct found_object *object);

void *loader_find_object;

/* By address, the entry last found there. A hint is checked in each use, so it needs no order. */
static _Atomic(const struct link_map *) hints[HINT_COUNT];

bool loader_read_headers(struct image *image)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image->start;
    if (!memory_is_readable(image->start, sizeof *header) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    uintptr_t table = image->start + header->e_phoff;
    size_t table_size = header->e_phnum * sizeof(Elf64_Phdr);
    image->segments = (const Elf64_Phdr *)table;
    image->segment_count = header->e_phnum;
    if (header->e_phoff + table_size <= PAGE_BYTES)
        return true;
    /* Where a tool has moved the table, its offset in the file need not be its offset here. */
    return memory_is_readable(table, table_size) && image_extent(image, 0).start == image->start;
}

static bool read_entry(struct view *known, const struct link_map *entry, struct link_map *copy)
{
    uintptr_t address = (uintptr_t)entry;
    if (address % WORD_SIZE || !(view_covers(*known, address, sizeof *copy) ||
                                 readable_extend(known, address, sizeof *copy)))
        return false;
    uintptr_t words[sizeof *copy / WORD_SIZE];
    for (size_t index = 0; index < sizeof words / WORD_SIZE; index++)
        words[index] = view_word(*known, address + index * WORD_SIZE);
    memcpy(copy, words, sizeof *copy);
    return true;
}

/* A library is linked at address 0, and every linker puts its dynamic section after its code. */
static struct address_range code_of(const struct link_map *entry)
{
    uintptr_t end = (uintptr_t)entry->l_ld;
    return (struct address_range){entry->l_addr,
                                  entry->l_addr && end > entry->l_addr ? end - entry->l_addr : 0};
}

static bool holds(struct view *known, const struct link_map *entry, uintptr_t address,
                  struct link_map *copy)
{
    struct link_map previous;
    return read_entry(known, entry, copy) && address_range_holds(code_of(copy), address) &&
           read_entry(known, copy->l_prev, &previous) && previous.l_next == entry;
}

static bool search_list(uintptr_t address, struct address_range *gap, struct link_map *found)
{
    _Atomic(const struct link_map *) *hint = &hints[address / HINT_GRANULE % HINT_COUNT];
    struct view known = {0};
    if (holds(&known, atomic_load_explicit(hint, memory_order_relaxed), address, found))
        return true;
    uintptr_t low = 0, high = UINTPTR_MAX;
    const struct link_map *entry = _r_debug.r_map;
    for (int count = 0; count < ENTRIES_MAX && read_entry(&known, entry, found); count++) {
        struct address_range code = code_of(found);
        if (address_range_holds(code, address)) {
            atomic_store_explicit(hint, entry, memory_order_relaxed);
            return holds(&known, entry, address, found);
        }
        if (code.start > address && code.start < high)
            high = code.start;
        if (code.start <= address && code.start + code.size > low)
            low = code.start + code.size;
        entry = found->l_next;
    }
    if (!entry)
        *gap = (struct address_range){low, high - low};
    return false;
}

static bool find_in_list(uintptr_t address, struct address_range *gap, struct image *image)
{
    struct link_map entry;
    if (address_range_holds(*gap, address) || !search_list(address, gap, &entry))
        return false;
    *image = (struct image){.start = entry.l_addr, .bias = entry.l_addr, .name = entry.l_name};
    if (!loader_read_headers(image))
        return false;
    struct address_range extent = image_extent(image, 0);
    image->size = extent.size;
    return extent.start == image->start && memory_is_readable((uintptr_t)image->name, 1);
}

bool loader_find(uintptr_t address, struct address_range *gap, struct image *image)
{
    if (!loader_find_object)
        return find_in_list(address, gap, image);
    struct found_object object;
    if (((find_object *)loader_find_object)(address, &object) != 0 || !object.entry)
        return false;
    *image = (struct image){.start = object.start,
                            .size = object.end - object.start,
                            .bias = object.entry->l_addr,
                            .name = object.entry->l_name};
    return true;
}
