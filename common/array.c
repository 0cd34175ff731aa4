#include "common/array.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

void *allocated(void *memory)
{
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

void *array_grow(void *items, size_t *capacity, size_t old_count, size_t count, size_t item_size)
{
    if (count > *capacity || !items) {
        *capacity = count + count / 2 + 4;
        items = allocated(reallocarray(items, *capacity, item_size));
    }
    memset((char *)items + old_count * item_size, 0, (count - old_count) * item_size);
    return items;
}
