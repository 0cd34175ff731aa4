/* Parses an input as a perf map. */
#include "format/perf_map.h"
#include "tests/fuzz/target.h"

static void check_borrowed(struct bytes part, struct bytes whole)
{
    if (!part.size)
        return;
    assert(part.data >= whole.data && part.size <= (size_t)(whole.data + whole.size - part.data));
    assert(!memchr(part.data, '\n', part.size));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor text = cursor_over(bytes_of(data, size));
    struct perf_map_entry entry;
    for (const uint8_t *start = data; perf_map_next(&text, &entry); start = text.at) {
        assert(text.at > start && entry.address + entry.size > entry.address);
        check_borrowed(entry.name, bytes_of(start, text.at - start));
        check_borrowed(entry.file, bytes_of(start, text.at - start));
        uint8_t name[PERF_MAP_TEXT_MAX];
        struct code_record code = perf_map_code(&entry, name);
        assert(code.name.size <= sizeof name && code.file.size <= PERF_MAP_TEXT_MAX);
    }
    assert(text.left == 0);
    return 0;
}
