/* A cache of text that takes long to work out. */
#ifndef DECODER_SYMBOLS_TEXT_CACHE_H
#define DECODER_SYMBOLS_TEXT_CACHE_H

#include "common/intern.h"

#include <stdlib.h>

/* Keyed by the address of what each text was made from. A zeroed cache is empty. */
struct text_cache {
    struct intern_table keys;
    ARRAY(char *) texts;
};

static inline const char *text_cache_find(const struct text_cache *cache, const void *key)
{
    uint32_t number = intern_find(&cache->keys, &key, sizeof key);
    return number == INTERN_ABSENT ? NULL : cache->texts.items[number];
}

/* Takes over the text, and returns the one that the key has from now on. */
static inline const char *text_cache_add(struct text_cache *cache, const void *key, char *text)
{
    uint32_t number = intern(&cache->keys, &key, sizeof key);
    if (number == cache->texts.count)
        ARRAY_PUSH(&cache->texts, text);
    else
        free(text);
    return cache->texts.items[number];
}

static inline void text_cache_free(struct text_cache *cache)
{
    for (size_t i = 0; i < cache->texts.count; i++)
        free(cache->texts.items[i]);
    free(cache->texts.items);
    intern_free(&cache->keys);
}

#endif
