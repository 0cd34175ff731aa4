/* Numbers distinct byte strings 0, 1, 2... as they first appear. A zeroed table is empty. */
#ifndef COMMON_INTERN_H
#define COMMON_INTERN_H

#include "common/array.h"
#include "common/bytes.h"

#include <stdbool.h>
#include <string.h>

#define INTERN_ABSENT UINT32_MAX

struct intern_slot {
    uint32_t hash;
    uint32_t number_plus_one;
};

struct intern_table {
    ARRAY(uint8_t) keys;
    ARRAY(size_t) ends; /* of each key in `keys` */
    struct intern_slot *slots;
    size_t slot_count;
};

/* The key is copied. It is new if the result equals the count before the call. */
uint32_t intern(struct intern_table *table, const void *key, size_t size);

/* The key's number, or INTERN_ABSENT. */
uint32_t intern_find(const struct intern_table *table, const void *key, size_t size);

/* Valid until the next key is added. Keys lie end to end, so those of one type stay aligned. */
struct bytes intern_key(const struct intern_table *table, uint32_t number);

static inline uint32_t intern_count(const struct intern_table *table)
{
    return table->ends.count;
}

/* Leaves the table empty. */
void intern_free(struct intern_table *table);

#endif
