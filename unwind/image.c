#include "unwind/image.h"

#include "unwind/processor.h"

#define GNU_NOTE_OWNER 0x00554e47 /* "GNU" */

static bool is_loaded(const Elf64_Phdr *segment, uint32_t flags)
{
    return segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags;
}

static struct view contents(const struct image *image, const Elf64_Phdr *segment)
{
    uintptr_t start = image->bias + segment->p_vaddr;
    if (!image->file.size)
        return view_in_place(start, segment->p_memsz);
    struct cursor file = cursor_over(image->file);
    cursor_take(&file, segment->p_offset);
    struct bytes bytes = cursor_take(&file, segment->p_filesz);
    return (struct view){start, bytes.size, bytes.data};
}

struct address_range image_extent(const struct image *image, uint32_t flags)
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
    return (struct address_range){image->bias + start, end - start};
}

bool image_from_file(struct image *image, struct bytes file, uintptr_t start)
{
    Elf64_Ehdr header;
    if (file.size < sizeof header)
        return false;
    memcpy(&header, file.data, sizeof header);
    struct cursor rest = cursor_over(file);
    cursor_take(&rest, header.e_phoff);
    struct bytes table = cursor_take(&rest, header.e_phnum * sizeof(Elf64_Phdr));
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_machine != ELF_MACHINE ||
        header.e_ident[EI_CLASS] != ELFCLASS64 || rest.failed ||
        (uintptr_t)table.data % _Alignof(Elf64_Phdr))
        return false;
    *image = (struct image){
        .segments = (const Elf64_Phdr *)table.data, .segment_count = header.e_phnum, .file = file};
    struct address_range linked = image_extent(image, 0);
    image->start = start;
    image->size = linked.size;
    image->bias = start - linked.start;
    return true;
}

struct view image_segment_at(const struct image *image, uintptr_t address, uint32_t flags)
{
    for (size_t index = 0; index < image->segment_count; index++) {
        const Elf64_Phdr *segment = &image->segments[index];
        if (is_loaded(segment, flags) &&
            address - image->bias - segment->p_vaddr < segment->p_memsz)
            return contents(image, segment);
    }
    return (struct view){0};
}

/* A segment that only describes memory can point anywhere: the loader does not check. */
static struct view contents_if_loaded(const struct image *image, const Elf64_Phdr *segment)
{
    uintptr_t start = image->bias + segment->p_vaddr;
    struct view rest = view_from(image_segment_at(image, start, PF_R), start);
    return rest.size < segment->p_memsz ? (struct view){0}
                                        : (struct view){start, segment->p_memsz, rest.data};
}

struct view image_eh_frame_header(const struct image *image)
{
    for (size_t index = 0; index < image->segment_count; index++)
        if (image->segments[index].p_type == PT_GNU_EH_FRAME)
            return contents_if_loaded(image, &image->segments[index]);
    return (struct view){0};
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
        struct view notes = contents_if_loaded(image, segment);
        struct bytes id = build_id_among(view_cursor(notes), segment->p_align == 8 ? 8 : 4);
        if (id.size) {
            *file_offset = segment->p_offset + (id.data - notes.data);
            return id;
        }
    }
    return bytes_of(NULL, 0);
}
