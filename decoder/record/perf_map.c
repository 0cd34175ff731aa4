#include "decoder/record/perf_map.h"

#include "common/array.h"

#include <ctype.h>

static bool take_prefix(struct cursor *text, const char *prefix)
{
    size_t size = strlen(prefix);
    if (text->left < size || memcmp(text->at, prefix, size) != 0)
        return false;
    cursor_take(text, size);
    return true;
}

static void skip_blanks(struct cursor *text)
{
    while (text->left && isblank(*text->at))
        cursor_take(text, 1);
}

static struct cursor take_line(struct cursor *text)
{
    const uint8_t *end = memchr(text->at, '\n', text->left);
    struct bytes line = cursor_take(text, end ? (size_t)(end + 1 - text->at) : text->left);
    while (line.size && isspace(line.data[line.size - 1]))
        line.size--;
    return cursor_over(line);
}

/* A hexadecimal number and the blanks after it. */
static uint64_t take_number(struct cursor *line)
{
    if (!take_prefix(line, "0x"))
        take_prefix(line, "0X");
    uint64_t value = 0;
    size_t digits = 0;
    for (; line->left && isxdigit(*line->at) && value >> 60 == 0; digits++) {
        uint8_t digit = cursor_fixed(line, 1);
        value = value << 4 | (isdigit(digit) ? digit - '0' : (digit | 0x20) - 'a' + 10);
    }
    if (!digits || !line->left || !isblank(*line->at))
        cursor_fail(line);
    skip_blanks(line);
    return value;
}

/* Takes ":NUMBER" off the end. 0 if that is not there. */
static uint32_t take_last_number(struct bytes *text)
{
    uint32_t value = 0;
    size_t size = text->size;
    for (uint32_t place = 1; size && isdigit(text->data[size - 1]) && place < 1000000000;
         place *= 10)
        value += place * (text->data[--size] - '0');
    if (!value || !size || text->data[size - 1] != ':')
        return 0;
    text->size = size - 1;
    return value;
}

/*
 * "JS:*parse /app/main.js:12:3". The kind and the mark tell how far the function had been
 * optimised, which would split its time among several names.
 */
static void split_v8_name(struct perf_map_entry *entry)
{
    static const char *const kinds[] = {
        "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
    struct cursor rest = cursor_over(entry->name);
    size_t kind = 0;
    while (kind < COUNT_OF(kinds) && !take_prefix(&rest, kinds[kind]))
        kind++;
    if (kind == COUNT_OF(kinds))
        return;
    while (rest.left && *rest.at && strchr("*~^+'", *rest.at))
        cursor_take(&rest, 1);

    /* A getter's name has a space, and so can a path: an absolute one shows where it begins. */
    struct bytes text = cursor_take(&rest, rest.left);
    uint32_t last = take_last_number(&text), before_last = take_last_number(&text);
    const uint8_t *space =
        memmem(text.data, text.size, " /", 2) ?: memrchr(text.data, ' ', text.size);
    if (!last || !space)
        return;
    entry->name = bytes_of(text.data, space - text.data);
    entry->file = bytes_of(space + 1, text.size - entry->name.size - 1);
    entry->line = before_last ?: last;
}

bool perf_map_next(struct cursor *text, struct perf_map_entry *entry)
{
    while (text->left) {
        struct cursor line = take_line(text);
        take_prefix(&line, "\xef\xbb\xbf");
        skip_blanks(&line);
        *entry = (struct perf_map_entry){.address = take_number(&line)};
        entry->size = take_number(&line);
        entry->name = cursor_take(&line, line.left);
        if (!line.failed && entry->size && entry->size <= UINT64_MAX - entry->address) {
            split_v8_name(entry);
            return true;
        }
    }
    return false;
}
