/*
 * Reads an ELF file as the samplers read a module: its segments, build id, exports and search
 * table. The input is a byte that picks the load address, and then the file.
 */
#include "common/array.h"
#include "tests/fuzz/target.h"
#include "unwind/exports.h"
#include "unwind/search_table.h"

#include <stdlib.h>

static void check_within(struct bytes file, const uint8_t *data, size_t size)
{
    assert(!size || bytes_within(file, data - file.data, size).size == size);
}

/* A table that we made is sorted, and a search finds its rows. */
static void check_own_table(const struct image *image)
{
    const struct search_row *rows = (const void *)image->search_table.data;
    size_t count = image->search_table.size / sizeof *rows;
    for (size_t i = 0; i < count; i++) {
        assert(!i || rows[i - 1].code <= rows[i].code);
        bool is_last_there = i + 1 == count || rows[i + 1].code > rows[i].code;
        uintptr_t entry = eh_frame_search(image->search_table, image->start + rows[i].code);
        assert(!is_last_there || entry == image->start + rows[i].fde);
    }
}

static void read_image(struct image *image, struct bytes file)
{
    uint64_t offset;
    struct bytes id = image_build_id(image, &offset);
    check_within(file, id.data, id.size);
    struct view header = image_eh_frame_header(image);
    check_within(file, header.data, header.size);
    struct address_range code = image_extent(image, PF_X);
    struct view segment = image_segment_at(image, code.start, PF_R);
    check_within(file, segment.data, segment.size);

    image_find_export(image, "first");
    image_find_export(image, "second");

    search_table_add(image, file, malloc);
    eh_frame_search(search_table_of(image), code.start + code.size / 2);
    check_own_table(image);
    free((void *)image->search_table.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    void *aligned = memcpy(allocated(malloc(size - 1)), data + 1, size - 1);
    struct bytes file = bytes_of(aligned, size - 1);
    struct image image;
    if (image_from_file(&image, file, (uintptr_t)(1 + data[0] % 127) << 40))
        read_image(&image, file);
    free(aligned);
    return 0;
}
