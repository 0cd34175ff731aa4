/* A range of the walked process's memory, and where its bytes can be read in this process. */
#ifndef UNWIND_VIEW_H
#define UNWIND_VIEW_H

#include "format/cursor.h"

/* A process that walks itself has `data` equal to `start`. All zeros is empty. */
struct view {
    uintptr_t start;
    size_t size;
    const uint8_t *data;
};

static inline struct view view_in_place(uintptr_t start, size_t size)
{
    return (struct view){start, size, (const uint8_t *)start};
}

static inline bool view_covers(struct view view, uintptr_t address, size_t size)
{
    return address - view.start < view.size && view.size - (address - view.start) >= size;
}

/* The part from `address` to the end; empty if the view does not hold that address. */
static inline struct view view_from(struct view view, uintptr_t address)
{
    size_t skipped = address - view.start;
    return skipped < view.size ? (struct view){address, view.size - skipped, view.data + skipped}
                               : (struct view){0};
}

static inline struct cursor view_cursor(struct view view)
{
    return cursor_over(bytes_of(view.data, view.size));
}

/* The address, in the walked process, of a byte of the view. */
static inline uintptr_t view_address_of(struct view view, const uint8_t *byte)
{
    return view.start + ((uintptr_t)byte - (uintptr_t)view.data);
}

/* The view must cover the word. It may lie in a frame that a sanitizer has poisoned. */
__attribute__((no_sanitize("address", "alignment"))) static inline uintptr_t
view_word(struct view view, uintptr_t address)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an empty view covers nothing */
    return *(const uintptr_t *)(view.data + (address - view.start));
}

#endif
