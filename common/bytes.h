/* A view of bytes that are owned elsewhere. */
#ifndef COMMON_BYTES_H
#define COMMON_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Text held this way has no terminator and need not be valid UTF-8. */
struct bytes {
    const uint8_t *data;
    size_t size;
};

static inline struct bytes bytes_of(const void *data, size_t size)
{
    return (struct bytes){data, size};
}

/* A part of `whole`; empty unless all of that part lies inside. */
static inline struct bytes bytes_within(struct bytes whole, uint64_t offset, uint64_t size)
{
    bool inside = offset < whole.size && size <= whole.size - offset;
    return inside ? bytes_of(whole.data + offset, size) : bytes_of(NULL, 0);
}

/* NULL counts as empty. Text longer than `limit` is cut. */
static inline struct bytes bytes_of_text(const char *text, size_t limit)
{
    size_t size = 0;
    while (text && size < limit && text[size])
        size++;
    return bytes_of(text, size);
}

#endif
