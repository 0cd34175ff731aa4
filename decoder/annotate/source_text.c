#include "decoder/annotate/source_text.h"

#include <iconv.h>
#include <stdlib.h>

#define TAB_WIDTH           8
#define UTF8_BOM            "\xef\xbb\xbf"
#define UTF8_BYTES_PER_BYTE 3

typedef ARRAY(char) character_list;

static bool starts_with(struct bytes contents, const char *mark)
{
    return contents.size >= strlen(mark) && !memcmp(contents.data, mark, strlen(mark));
}

static bool convert(struct bytes contents, const char *encoding, character_list *utf8)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == (iconv_t)-1)
        return false;
    size_t room = contents.size * UTF8_BYTES_PER_BYTE + 1;
    utf8->count = 0;
    char *from = (char *)contents.data, *to = ARRAY_EXTEND(utf8, room);
    bool converted = iconv(converter, &from, &contents.size, &to, &room) != (size_t)-1;
    utf8->count = converted ? utf8->count - room : 0;
    iconv_close(converter);
    return converted;
}

static character_list to_utf8(struct bytes contents)
{
    character_list utf8 = {0};
    bool is_utf16 = starts_with(contents, "\xff\xfe") || starts_with(contents, "\xfe\xff");
    if (starts_with(contents, UTF8_BOM))
        contents = bytes_of(contents.data + strlen(UTF8_BOM), contents.size - strlen(UTF8_BOM));
    if (!convert(contents, is_utf16 ? "UTF-16" : "UTF-8", &utf8) &&
        !convert(contents, "WINDOWS-1252", &utf8))
        convert(contents, "ISO-8859-1", &utf8);
    return utf8;
}

static void add_line(struct source_text *text, const char *line, size_t size)
{
    ARRAY_PUSH(&text->line_starts, text->characters.count);
    size_t column = 0;
    for (size_t i = 0; i < size; i++) {
        if (line[i] == '\t') {
            size_t spaces = TAB_WIDTH - column % TAB_WIDTH;
            memset(ARRAY_EXTEND(&text->characters, spaces), ' ', spaces);
            column += spaces;
        } else {
            ARRAY_PUSH(&text->characters, line[i] && line[i] != '\f' ? line[i] : ' ');
            column += (line[i] & 0xc0) != 0x80; /* not within a character */
        }
    }
    ARRAY_PUSH(&text->characters, '\0');
}

struct source_text source_text_decode(struct bytes contents)
{
    struct source_text text = {0};
    character_list utf8 = to_utf8(contents);
    for (size_t start = 0, end = 0; start < utf8.count; start = ++end) {
        while (end < utf8.count && utf8.items[end] != '\n' && utf8.items[end] != '\r')
            end++;
        add_line(&text, utf8.items + start, end - start);
        if (end + 1 < utf8.count && !memcmp(utf8.items + end, "\r\n", 2))
            end++;
    }
    free(utf8.items);
    return text;
}

const char *source_text_line(const struct source_text *text, uint64_t line)
{
    if (!line || line > text->line_starts.count)
        return NULL;
    return text->characters.items + text->line_starts.items[line - 1];
}

void source_text_free(struct source_text *text)
{
    free(text->characters.items);
    free(text->line_starts.items);
}
