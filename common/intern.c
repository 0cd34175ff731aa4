#include "common/intern.h"

#include <stdlib.h>
#include <xxhash.h>

struct bytes intern_key(const struct intern_table *table, uint32_t number)
{
    size_t start = number ? table->ends.items[number - 1] : 0;
    return bytes_of(table->keys.items + start, table->ends.items[number] - start);
}

/* The slot that holds the key, or the empty one where it belongs. */
static struct intern_slot *slot_for(const struct intern_table *table, struct bytes key,
                                    uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct intern_slot *slot = &table->slots[i & (table->slot_count - 1)];
        if (!slot->number_plus_one)
            return slot;
        if (slot->hash != hash)
            continue;
        struct bytes held = intern_key(table, slot->number_plus_one - 1);
        if (held.size == key.size && (!key.size || !memcmp(held.data, key.data, key.size)))
            return slot;
    }
}

static void grow(struct intern_table *table)
{
    size_t count = table->slot_count ? table->slot_count * 2 : 16;
    struct intern_slot *slots = allocated(calloc(count, sizeof *slots));
    for (size_t old = 0; old < table->slot_count; old++) {
        if (!table->slots[old].number_plus_one)
            continue;
        size_t i = table->slots[old].hash;
        while (slots[i & (count - 1)].number_plus_one)
            i++;
        slots[i & (count - 1)] = table->slots[old];
    }
    free(table->slots);
    table->slots = slots;
    table->slot_count = count;
}

uint32_t intern(struct intern_table *table, const void *key, size_t size)
{
    if (table->ends.count * 2 >= table->slot_count)
        grow(table);
    uint32_t hash = XXH3_64bits(key, size);
    struct intern_slot *slot = slot_for(table, bytes_of(key, size), hash);
    if (!slot->number_plus_one) {
        uint8_t *copy = ARRAY_EXTEND(&table->keys, size);
        if (size)
            memcpy(copy, key, size);
        ARRAY_PUSH(&table->ends, table->keys.count);
        *slot = (struct intern_slot){hash, table->ends.count};
    }
    return slot->number_plus_one - 1;
}

uint32_t intern_find(const struct intern_table *table, const void *key, size_t size)
{
    if (!table->slot_count)
        return INTERN_ABSENT;
    return slot_for(table, bytes_of(key, size), XXH3_64bits(key, size))->number_plus_one - 1;
}

void intern_free(struct intern_table *table)
{
    free(table->keys.items);
    free(table->ends.items);
    free(table->slots);
    *table = (struct intern_table){0};
}
