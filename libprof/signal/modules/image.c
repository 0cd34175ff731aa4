#include "libprof/signal/modules/image.h"

#include "libprof/signal/stack/readable.h"

#define GNU_NOTE_OWNER 0x00554e47 /* "GNU" */

bool image_read_headers(struct image *image)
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
    return memory_is_readable(table, table_size) &&
           image_extent(image, 0).data == (const uint8_t *)image->start;
}

static bool is_loaded(const Elf64_Phdr *segment, uint32_t flags)
{
    return segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags;
}

static struct bytes contents(const struct image *image, const Elf64_Phdr *segment)
{
    return bytes_of((const void *)(image->bias + segment->p_vaddr), segment->p_memsz);
}

struct bytes image_extent(const struct image *image, uint32_t flags)
{
    uintptr_t start = 0, end = 0;
    for (size_t index = 0; index < image->segment_count; index++) {
        const Elf64_Phdr *segment = &image->segments[index];
        if (!is_loaded(segment, flags))
            continue;
        if (!end)
            start = segment->p_vaddr & -PAGE_BYTES;
        end = segment->p_vaddr + segment->p_memsz;
    }
    return bytes_of((const void *)(image->bias + start), end - start);
}

struct bytes image_segment_at(const struct image *image, uintptr_t address, uint32_t flags)
{
    for (size_t index = 0; index < image->segment_count; index++) {
        const Elf64_Phdr *segment = &image->segments[index];
        if (is_loaded(segment, flags) &&
            address - image->bias - segment->p_vaddr < segment->p_memsz)
            return contents(image, segment);
    }
    return bytes_of(NULL, 0);
}

/* A segment that only describes memory can point anywhere: the loader does not check. */
static struct bytes contents_if_loaded(const struct image *image, const Elf64_Phdr *segment)
{
    struct bytes wanted = contents(image, segment);
    struct cursor loaded = cursor_over(image_segment_at(image, (uintptr_t)wanted.data, PF_R));
    cursor_take(&loaded, (uintptr_t)wanted.data - (uintptr_t)loaded.at);
    return cursor_take(&loaded, wanted.size);
}

struct bytes image_eh_frame_header(const struct image *image)
{
    for (size_t index = 0; index < image->segment_count; index++)
        if (image->segments[index].p_type == PT_GNU_EH_FRAME)
            return contents_if_loaded(image, &image->segments[index]);
    return bytes_of(NULL, 0);
}

static struct bytes take_padded(struct cursor *notes, size_t size, size_t alignment)
{
    struct bytes field = cursor_take(notes, size);
    cursor_take(notes, -(uintptr_t)notes->at % alignment);
    return field;
}

static struct bytes build_id_among(struct cursor notes, size_t alignment)
{
    while (notes.left) {
        uint32_t owner_size = cursor_fixed(&notes, 4);
        uint32_t value_size = cursor_fixed(&notes, 4);
        uint32_t type = cursor_fixed(&notes, 4);
        struct cursor owner = cursor_over(take_padded(&notes, owner_size, alignment));
        struct bytes value = take_padded(&notes, value_size, alignment);
        if (type == NT_GNU_BUILD_ID && cursor_fixed(&owner, 4) == GNU_NOTE_OWNER)
            return value;
    }
    return bytes_of(NULL, 0);
}

struct bytes image_build_id(const struct image *image, uint64_t *file_offset)
{
    for (size_t index = 0; index < image->segment_count; index++) {
        const Elf64_Phdr *segment = &image->segments[index];
        if (segment->p_type != PT_NOTE)
            continue;
        struct bytes notes = contents_if_loaded(image, segment);
        struct bytes id = build_id_among(cursor_over(notes), segment->p_align == 8 ? 8 : 4);
        if (id.size) {
            *file_offset = segment->p_offset + (id.data - notes.data);
            return id;
        }
    }
    return bytes_of(NULL, 0);
}
