#include "format/perf_map.h"

#include "common/array.h"

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_hex_digit(uint8_t byte)
{
    return is_digit(byte) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'f');
}

static bool is_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t';
}

static bool is_space(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* The size of the text up to and including its last `byte`; 0 if there is none. */
static size_t size_through_last(struct bytes text, uint8_t byte)
{
    while (text.size && text.data[text.size - 1] != byte)
        text.size--;
    return text.size;
}

static bool take_prefix(struct cursor *text, const char *prefix)
{
    size_t size = 0;
    for (; prefix[size]; size++) {
        if (size == text->left || text->at[size] != (uint8_t)prefix[size])
            return false;
    }
    cursor_take(text, size);
    return true;
}

static void skip_blanks(struct cursor *text)
{
    while (text->left && is_blank(*text->at))
        cursor_take(text, 1);
}

static struct cursor take_line(struct cursor *text)
{
    size_t size = 0;
    while (size < text->left && text->at[size++] != '\n')
        continue;
    struct bytes line = cursor_take(text, size);
    while (line.size && is_space(line.data[line.size - 1]))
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
    for (; line->left && is_hex_digit(*line->at) && value >> 60 == 0; digits++) {
        uint8_t digit = *cursor_take(line, 1).data;
        value = value << 4 | (is_digit(digit) ? digit - '0' : (digit | 0x20) - 'a' + 10);
    }
    if (!digits || !line->left || !is_blank(*line->at))
        cursor_fail(line);
    skip_blanks(line);
    return value;
}

/* Takes ":NUMBER" off the end. 0 if that is not there. */
static uint32_t take_last_number(struct bytes *text)
{
    uint32_t value = 0;
    size_t size = text->size;
    for (uint32_t place = 1; size && is_digit(text->data[size - 1]) && place < 1000000000;
         place *= 10)
        value += place * (text->data[--size] - '0');
    if (!value || !size || text->data[size - 1] != ':')
        return 0;
    text->size = size - 1;
    return value;
}

/* A getter's name has a space, and so can a path: an absolute one shows where it begins. */
static size_t start_of_path(struct bytes text)
{
    for (size_t i = 1; i < text.size; i++) {
        if (text.data[i - 1] == ' ' && text.data[i] == '/')
            return i;
    }
    return size_through_last(text, ' ');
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
    while (take_prefix(&rest, "*") || take_prefix(&rest, "~") || take_prefix(&rest, "^") ||
           take_prefix(&rest, "+") || take_prefix(&rest, "'"))
        continue;

    struct bytes text = cursor_take(&rest, rest.left);
    uint32_t last = take_last_number(&text), before_last = take_last_number(&text);
    size_t path = start_of_path(text);
    if (!last || !path)
        return;
    entry->name = bytes_of(text.data, path - 1);
    entry->file = bytes_of(text.data + path, text.size - path);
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

static struct bytes cut(struct bytes text, size_t limit)
{
    return bytes_of(text.data, text.size < limit ? text.size : limit);
}

static void put_text(struct writer *writer, struct bytes text)
{
    writer_put(writer, text.data, cut(text, writer->capacity - writer->size).size);
}

static void put_decimal(struct writer *writer, uint32_t number)
{
    uint8_t digits[10];
    size_t first = sizeof digits;
    for (; number; number /= 10)
        digits[--first] = '0' + number % 10;
    put_text(writer, bytes_of(digits + first, sizeof digits - first));
}

struct code_record perf_map_code(const struct perf_map_entry *entry, uint8_t *name)
{
    struct code_record code = {
        .address = entry->address,
        .size = entry->size,
        .line = entry->line,
        .name = cut(entry->name, PERF_MAP_TEXT_MAX),
        .module = bytes_of("[jit]", 5),
        .file = cut(entry->file, PERF_MAP_TEXT_MAX),
    };
    if (!code.line)
        return code;
    /* Scripts have many functions of one name, or of none, so the name gets the file and line. */
    struct writer writer = writer_over(name, PERF_MAP_TEXT_MAX);
    size_t folder = size_through_last(code.file, '/');
    put_text(&writer, code.name.size ? code.name : bytes_of("(anonymous)", 11));
    put_text(&writer, bytes_of(" ", 1));
    put_text(&writer, bytes_of(code.file.data + folder, code.file.size - folder));
    put_text(&writer, bytes_of(":", 1));
    put_decimal(&writer, code.line);
    code.name = writer_bytes(&writer);
    return code;
}

struct bytes perf_map_whole_lines(struct bytes text)
{
    return bytes_of(text.data, size_through_last(text, '\n'));
}
