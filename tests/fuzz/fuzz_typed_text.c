/* What a user types as a time, and what a program calls a function: any text is safe in both. */
#include "common/array.h"
#include "decoder/query/times.h"
#include "decoder/text/text.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>

#define NOW UINT64_C(1714570200000000)

/* Any time that is accepted is written in a way that reads back the same. */
static void check_time(const char *text, uint64_t after)
{
    uint64_t time;
    uint64_t again;
    if (time_parse(text, NOW, after, &time))
        return;
    assert(time);
    assert(!time_parse(time_format_iso(time).text, NOW, 0, &again));
    assert(again == time);
}

static void check_name(const char *name, size_t columns)
{
    char *fitted = text_fit_function(name, columns);
    assert(text_width(fitted) <= columns);
    for (const char *at = fitted; *at; at++)
        assert((uint8_t)*at >= ' ' && *at != 0x7f);
    free(fitted);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = allocated(strndup(size ? (const char *)data : "", size));
    check_time(text, 0);
    check_time(text, NOW / (1 + size % 3));
    check_name(text, size % 41);
    free(text);
    return 0;
}
