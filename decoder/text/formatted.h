/* printf into new memory. */
#ifndef DECODER_TEXT_FORMATTED_H
#define DECODER_TEXT_FORMATTED_H

#include "common/array.h"

#include <stdio.h>
#include <stdlib.h>

/* free() the result. */
#define FORMATTED(...)                                                                             \
    ({                                                                                             \
        char *text_;                                                                               \
        (char *)allocated(asprintf(&text_, __VA_ARGS__) < 0 ? NULL : text_);                       \
    })

#endif
