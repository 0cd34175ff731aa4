/* A view of bytes that are owned elsewhere. */
#ifndef COMMON_BYTES_H
#define COMMON_BYTES_H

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

/* NULL counts as empty. Text longer than `limit` is cut. */
static inline struct bytes bytes_of_text(const char *text, size_t limit)
{
    size_t size = 0;
    while (text && size < limit && text[size])
        size++;
    return bytes_of(text, size);
}

#endif
