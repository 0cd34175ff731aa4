/* Fills a fixed buffer. What does not fit is left out and sets `failed`, which then stays set. */
#ifndef FORMAT_WRITER_H
#define FORMAT_WRITER_H

#include "format/cursor.h"

#define VARINT_SIZE_MAX 10

struct writer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
};

static inline struct writer writer_over(void *data, size_t capacity)
{
    return (struct writer){data, 0, capacity, false};
}

static inline struct bytes writer_bytes(const struct writer *writer)
{
    return bytes_of(writer->data, writer->size);
}

static inline void writer_put(struct writer *writer, const void *data, size_t size)
{
    if (size > writer->capacity - writer->size) {
        writer->failed = true;
    } else if (size) {
        memcpy(writer->data + writer->size, data, size);
        writer->size += size;
    }
}

/* A little-endian integer of at most eight bytes. */
static inline void writer_fixed(struct writer *writer, uint64_t value, size_t size)
{
    writer_put(writer, &value, size);
}

/* Unsigned LEB128. */
static inline void writer_varint(struct writer *writer, uint64_t value)
{
    uint8_t *data = writer->data;
    size_t size = writer->size, capacity = writer->capacity;
    for (; value >= 0x80 && size < capacity; value >>= 7)
        data[size++] = value | 0x80;
    if (size < capacity)
        data[size++] = value;
    else
        writer->failed = true;
    writer->size = size;
}

/* A varint length, then the bytes. */
static inline void writer_string(struct writer *writer, struct bytes string)
{
    writer_varint(writer, string.size);
    writer_put(writer, string.data, string.size);
}

#endif
