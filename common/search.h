/* Binary search for a boundary, which bsearch cannot find. Signal-safe. */
#ifndef COMMON_SEARCH_H
#define COMMON_SEARCH_H

#include <stddef.h>

/*
 * How many of `count` items satisfy `condition`, given that those items all come first. The
 * condition names an item's position as `index`: PARTITION_POINT(i, count, starts[i] <= address).
 */
#define PARTITION_POINT(index, count, condition)                                                   \
    ({                                                                                             \
        size_t low_ = 0, high_ = (count);                                                          \
        while (low_ < high_) {                                                                     \
            size_t index = low_ + (high_ - low_) / 2; /* NOLINT(bugprone-macro-parentheses) */     \
            if (condition)                                                                         \
                low_ = (index) + 1;                                                                \
            else                                                                                   \
                high_ = (index);                                                                   \
        }                                                                                          \
        low_;                                                                                      \
    })

#endif
