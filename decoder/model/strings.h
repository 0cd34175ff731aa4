/* Turns untrusted bytes into valid UTF-8 strings that are kept once and never move. */
#ifndef DECODER_MODEL_STRINGS_H
#define DECODER_MODEL_STRINGS_H

#include "common/intern.h"

/* A zeroed pool is empty. */
struct string_pool {
    struct intern_table index;
    ARRAY(char *) strings;
    struct intern_table mended; /* the strings that were not valid as they came */
    ARRAY(char *) originals;    /* for each of those */
};

/* A zero byte, and each byte that is no part of a valid character, becomes U+FFFD. */
const char *string_pool_bytes(struct string_pool *pool, struct bytes bytes);

/* NULL counts as empty. */
const char *string_pool_text(struct string_pool *pool, const char *text);

__attribute__((format(printf, 2, 3), nonnull(2))) const char *
string_pool_format(struct string_pool *pool, const char *format, ...);

/* The bytes that a string of the pool was first made from, which a path needs to be opened. */
const char *string_pool_original(const struct string_pool *pool, const char *string);

void string_pool_free(struct string_pool *pool);

#endif
