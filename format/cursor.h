/* Reads untrusted bytes. A read past the end gives zero and sets `failed`, which then stays set. */
#ifndef FORMAT_CURSOR_H
#define FORMAT_CURSOR_H

#include "common/bytes.h"

#include <stdbool.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are copied as they lie");

struct cursor {
    const uint8_t *at;
    size_t left;
    bool failed;
};

static inline struct cursor cursor_over(struct bytes bytes)
{
    return (struct cursor){bytes.data, bytes.size, false};
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->left = 0;
}

static inline struct bytes cursor_take(struct cursor *cursor, size_t size)
{
    if (size > cursor->left) {
        cursor_fail(cursor);
        size = 0;
    }
    struct bytes taken = {cursor->at, size};
    if (size) {
        cursor->at += size;
        cursor->left -= size;
    }
    return taken;
}

/* A little-endian integer of at most eight bytes. */
static inline uint64_t cursor_fixed(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    struct bytes taken = cursor_take(cursor, size);
    if (taken.size)
        memcpy(&value, taken.data, size);
    return value;
}

/* Unsigned LEB128. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    /* Most have one or two bytes, in no order that a branch could predict. */
    if (cursor->left >= 2 && !(cursor->at[0] & cursor->at[1] & 0x80)) {
        uint64_t first = cursor->at[0], second = cursor->at[1], more = first >> 7;
        cursor->at += 1 + more;
        cursor->left -= 1 + more;
        return (first & 0x7f) | (second << 7 & -more);
    }
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->left; shift += 7) {
        uint8_t byte = *cursor->at++;
        cursor->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

/* A varint length, then that many bytes. */
static inline struct bytes cursor_string(struct cursor *cursor)
{
    return cursor_take(cursor, cursor_varint(cursor));
}

/* Differences wrap around, and are stored as 0, -1, 1, -2... so that small ones are short. */
static inline uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t unzigzag(uint64_t stored)
{
    return stored >> 1 ^ -(stored & 1);
}

#endif
