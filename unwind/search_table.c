#include "unwind/search_table.h"

static struct bytes part_of(struct bytes file, uint64_t offset, uint64_t size)
{
    struct cursor rest = cursor_over(file);
    cursor_take(&rest, offset);
    return cursor_take(&rest, size);
}

/* All zeros if there is no such section. */
static Elf64_Shdr section_at(struct bytes file, const Elf64_Ehdr *header, size_t index)
{
    Elf64_Shdr section = {0};
    struct bytes bytes = part_of(file, header->e_shoff + index * sizeof section, sizeof section);
    if (bytes.size)
        memcpy(&section, bytes.data, sizeof section);
    return section;
}

static struct view find_eh_frame(const struct image *image, struct bytes file)
{
    static const char wanted[] = ".eh_frame";
    Elf64_Ehdr header;
    if (file.size < sizeof header)
        return (struct view){0};
    memcpy(&header, file.data, sizeof header);
    uint64_t names = section_at(file, &header, header.e_shstrndx).sh_offset;
    for (size_t index = 0; index < header.e_shnum; index++) {
        Elf64_Shdr section = section_at(file, &header, index);
        struct bytes name = part_of(file, names + section.sh_name, sizeof wanted);
        if (!name.size || memcmp(name.data, wanted, sizeof wanted) != 0)
            continue;
        uintptr_t start = image->bias + section.sh_addr;
        struct view rest = view_from(image_segment_at(image, start, PF_R), start);
        if (section.sh_size <= rest.size)
            return (struct view){start, section.sh_size, rest.data};
    }
    return (struct view){0};
}

static void sift_down(struct search_row *heap, size_t index, size_t count)
{
    struct search_row row = heap[index];
    for (size_t child; (child = 2 * index + 1) < count; index = child) {
        child += child + 1 < count && heap[child + 1].code > heap[child].code;
        if (heap[child].code <= row.code)
            break;
        heap[index] = heap[child];
    }
    heap[index] = row;
}

/* A heapsort, since qsort may allocate. */
static void sort(struct search_row *rows, size_t count)
{
    for (size_t index = count / 2; index-- > 0;)
        sift_down(rows, index, count);
    while (count-- > 1) {
        struct search_row greatest = rows[0];
        rows[0] = rows[count];
        rows[count] = greatest;
        sift_down(rows, 0, count);
    }
}

/* Gives how many rows there are, and writes as many as there is room for. */
static size_t list_rows(const struct image *image, struct view eh_frame, struct search_row *rows,
                        size_t room)
{
    size_t count = 0;
    struct fde fde;
    for (struct view rest = eh_frame; eh_frame_next(eh_frame, &rest, &fde);) {
        uintptr_t code = fde.start - image->start, entry = fde.address - image->start;
        if (fde.size && code <= INT32_MAX && entry <= INT32_MAX && count++ < room)
            rows[count - 1] = (struct search_row){code, entry};
    }
    return count;
}

void search_table_add(struct image *image, struct bytes file, void *(*allocate)(size_t size))
{
    if (search_table_of(image).size)
        return;
    struct view eh_frame = find_eh_frame(image, file);
    size_t count = list_rows(image, eh_frame, NULL, 0);
    struct search_row *rows = count ? allocate(count * sizeof *rows) : NULL;
    if (!rows)
        return;
    list_rows(image, eh_frame, rows, count);
    sort(rows, count);
    image->search_table = (struct view){image->start, count * sizeof *rows, (uint8_t *)rows};
}
