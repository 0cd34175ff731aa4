#include "unwind/exports.h"

/* From this address to the end of its segment. */
static struct cursor cursor_at(const struct image *image, uintptr_t address)
{
    return view_cursor(view_from(image_segment_at(image, address, PF_R), address));
}

/* An address from the dynamic section, which the loader may or may not have relocated. */
static uintptr_t dynamic_address(const struct image *image, uint64_t wanted_tag)
{
    for (size_t index = 0; index < image->segment_count; index++) {
        if (image->segments[index].p_type != PT_DYNAMIC)
            continue;
        struct cursor entries = cursor_at(image, image->bias + image->segments[index].p_vaddr);
        for (uint64_t tag; (tag = cursor_fixed(&entries, 8)) != DT_NULL;) {
            uint64_t value = cursor_fixed(&entries, 8);
            if (tag == wanted_tag)
                return value - image->start < image->size ? value : image->bias + value;
        }
    }
    return 0;
}

uintptr_t image_find_export(const struct image *image, const char *name)
{
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (uint8_t)*at;
    uintptr_t table = dynamic_address(image, DT_GNU_HASH);
    struct cursor header = cursor_at(image, table);
    uint32_t bucket_count = cursor_fixed(&header, 4), first = cursor_fixed(&header, 4);
    uintptr_t buckets = table + 16 + 8 * cursor_fixed(&header, 4);
    if (!table || !bucket_count)
        return 0;
    struct cursor bucket = cursor_at(image, buckets + 4 * (uintptr_t)(hash % bucket_count));
    uintptr_t index = cursor_fixed(&bucket, 4);
    if (index < first)
        return 0;
    /* A chain holds its symbols' hashes. The lowest bit marks the last. */
    struct cursor chain = cursor_at(image, buckets + 4 * (bucket_count + index - first));
    for (uint32_t link = 0; !(link & 1) && chain.left; index++) {
        link = cursor_fixed(&chain, 4);
        if ((link | 1) != (hash | 1))
            continue;
        struct cursor symbol =
            cursor_at(image, dynamic_address(image, DT_SYMTAB) + index * sizeof(Elf64_Sym));
        struct cursor text =
            cursor_at(image, dynamic_address(image, DT_STRTAB) + cursor_fixed(&symbol, 4));
        bool is_defined = cursor_fixed(&symbol, 4) >> 16 != SHN_UNDEF;
        if (is_defined && text.left > strlen(name) && !memcmp(text.at, name, strlen(name) + 1))
            return image->bias + cursor_fixed(&symbol, 8);
    }
    return 0;
}
