#include "decoder/html/comparable.h"

#include "decoder/model/change.h"

#include <stdlib.h>

struct profile comparable_profile(const struct profile *profile, const struct profile *other)
{
    struct profile comparable = *profile;
    memset(&comparable.functions, 0, sizeof comparable.functions);
    memset(&comparable.frames, 0, sizeof comparable.frames);
    comparable.strings = (struct string_pool){0};

    struct intern_table names = {0};
    for (size_t i = 0; i < profile->frames.count; i++) {
        struct profile_frame frame = profile->frames.items[i];
        struct profile_function function = profile->functions.items[frame.function];
        function.name = change_name(profile, &function, other, &comparable.strings);
        frame.function = intern(&names, function.name, strlen(function.name));
        if (frame.function == comparable.functions.count)
            ARRAY_PUSH(&comparable.functions, function);
        ARRAY_PUSH(&comparable.frames, frame);
    }
    intern_free(&names);
    return comparable;
}

void comparable_free(struct profile *comparable)
{
    free(comparable->functions.items);
    free(comparable->frames.items);
    string_pool_free(&comparable->strings);
}
