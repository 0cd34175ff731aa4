/* Growing arrays, for profd and the decoder. Running out of memory ends the process. */
#ifndef COMMON_ARRAY_H
#define COMMON_ARRAY_H

#include <stddef.h>

/* Starts as all zeros. free() its items. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Adds `added` zeroed items and gives the first of them. Earlier items may move. */
#define ARRAY_EXTEND(array, added)                                                                 \
    ({                                                                                             \
        __auto_type array_ = (array);                                                              \
        size_t first_ = array_->count;                                                             \
        array_->count += (added);                                                                  \
        array_->items = array_grow(array_->items, &array_->capacity, first_, array_->count,        \
                                   sizeof(__typeof__(*array_->items)));                            \
        array_->items + first_;                                                                    \
    })

#define ARRAY_PUSH(array, item)                                                                    \
    ({                                                                                             \
        __typeof__(*(array)->items) item_ = (item);                                                \
        *ARRAY_EXTEND(array, 1) = item_;                                                           \
    })

/* Makes room for `room` items in all. The count is unchanged, and nothing is zeroed. */
#define ARRAY_RESERVE(array, room)                                                                 \
    ({                                                                                             \
        __auto_type array_ = (array);                                                              \
        size_t room_ = (room);                                                                     \
        if (room_ > array_->capacity || !array_->items)                                            \
            array_->items = array_grow(array_->items, &array_->capacity, room_, room_,             \
                                       sizeof(__typeof__(*array_->items)));                        \
    })

#define COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

void *array_grow(void *items, size_t *capacity, size_t old_count, size_t count, size_t item_size);

/* Passes on what an allocator returned, unless that is NULL. */
__attribute__((returns_nonnull)) void *allocated(void *memory);

#endif
