#include "decoder/model/strings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistr.h>

static const char *keep(struct string_pool *pool, struct bytes valid)
{
    uint32_t number = intern(&pool->index, valid.data, valid.size);
    if (number == pool->strings.count)
        ARRAY_PUSH(&pool->strings, allocated(strndup((const char *)valid.data, valid.size)));
    return pool->strings.items[number];
}

const char *string_pool_bytes(struct string_pool *pool, struct bytes bytes)
{
    if (!bytes.size)
        return keep(pool, bytes_of("", 0));
    if (!u8_check(bytes.data, bytes.size) && !memchr(bytes.data, 0, bytes.size))
        return keep(pool, bytes);

    ARRAY(uint8_t) valid = {0};
    for (size_t at = 0; at < bytes.size;) {
        ucs4_t character;
        uint8_t encoded[4];
        at += u8_mbtouc(&character, bytes.data + at, bytes.size - at);
        int size = u8_uctomb(encoded, character ? character : 0xfffd, sizeof encoded);
        memcpy(ARRAY_EXTEND(&valid, size), encoded, size);
    }
    const char *kept = keep(pool, bytes_of(valid.items, valid.count));
    free(valid.items);
    if (intern(&pool->mended, &kept, sizeof kept) == pool->originals.count)
        ARRAY_PUSH(&pool->originals, allocated(strndup((const char *)bytes.data, bytes.size)));
    return kept;
}

const char *string_pool_text(struct string_pool *pool, const char *text)
{
    return string_pool_bytes(pool, bytes_of(text, text ? strlen(text) : 0));
}

const char *string_pool_format(struct string_pool *pool, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    const char *kept = string_pool_text(pool, allocated(size < 0 ? NULL : text));
    free(text);
    return kept;
}

const char *string_pool_original(const struct string_pool *pool, const char *string)
{
    uint32_t number = intern_find(&pool->mended, &string, sizeof string);
    return number == INTERN_ABSENT ? string : pool->originals.items[number];
}

void string_pool_free(struct string_pool *pool)
{
    for (size_t i = 0; i < pool->originals.count; i++)
        free(pool->originals.items[i]);
    free(pool->originals.items);
    intern_free(&pool->mended);
    for (size_t i = 0; i < pool->strings.count; i++)
        free(pool->strings.items[i]);
    free(pool->strings.items);
    intern_free(&pool->index);
}
