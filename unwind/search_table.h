/* Finds a module's search table, and makes one if it has .eh_frame but no .eh_frame_hdr. */
#ifndef UNWIND_SEARCH_TABLE_H
#define UNWIND_SEARCH_TABLE_H

#include "unwind/eh_frame.h"
#include "unwind/image.h"

static inline struct view search_table_of(const struct image *image)
{
    return image->search_table.size ? image->search_table
                                    : eh_frame_header_rows(image_eh_frame_header(image));
}

/*
 * If the image needs one, sets its `search_table`, whose data comes from one call of `allocate`.
 * Only the section headers in `file` tell where .eh_frame is. The table can be reused wherever the
 * module is loaded: set the table's `start` to the image's.
 */
void search_table_add(struct image *image, struct bytes file, void *(*allocate)(size_t size));

#endif
