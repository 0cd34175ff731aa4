/* A duration as someone might type it. */
#include "common/duration.h"
#include "tests/fuzz/target.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup(size ? (const char *)data : "", size);
    const char *rest = text;
    double seconds, again;
    assert(duration_take(&rest, &seconds) == (rest > text) && rest <= text + strlen(text));
    if (!duration_parse(text, &seconds)) {
        assert(seconds >= 0 && seconds <= DURATION_SECONDS_MAX && !*rest);
        for (char *at = text; *at; at++)
            *at = toupper((unsigned char)*at);
        assert(!duration_parse(text, &again) && again == seconds);
    }
    free(text);
    return 0;
}
