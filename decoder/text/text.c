#include "decoder/text/text.h"

#include "common/array.h"
#include "decoder/text/shorten.h"

#include <err.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>
#include <uniwidth.h>

#define ELLIPSIS       "..."
#define ELLIPSIS_WIDTH 3
#define ERASE_LINE     "\r\033[K"

/* One character of a text, as it is shown. */
struct glyph {
    char text[12];
    size_t width;
};

static struct glyph take_glyph(const char **text)
{
    const uint8_t *at = (const uint8_t *)*text;
    struct glyph glyph = {{(char)*at}, 1};
    if (*at >= ' ' && *at < 0x7f) {
        ++*text;
        return glyph;
    }
    ucs4_t character;
    int size = *at < 0x80 ? -1 : u8_strmbtouc(&character, at);
    *text += size < 0 ? 1 : size;
    if (size < 0) {
        glyph.width = snprintf(glyph.text, sizeof glyph.text, "\\x%02x", *at);
    } else if (uc_is_general_category_withtable(character,
                                                UC_CATEGORY_MASK_Cc | UC_CATEGORY_MASK_Cf |
                                                    UC_CATEGORY_MASK_Zl | UC_CATEGORY_MASK_Zp)) {
        glyph.width = snprintf(glyph.text, sizeof glyph.text,
                               character > 0xffff ? "\\U%08x" : "\\u%04x", character);
    } else {
        memcpy(glyph.text, at, size);
        glyph.width = uc_width(character, "UTF-8");
    }
    return glyph;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    while (*text)
        width += take_glyph(&text).width;
    return width;
}

char *text_fit(const char *text, size_t columns)
{
    size_t width = text_width(text);
    size_t cut_from = width;
    size_t cut_to = width;
    if (width > columns) {
        size_t kept = columns > ELLIPSIS_WIDTH ? columns - ELLIPSIS_WIDTH : 0;
        cut_from = kept - kept / 2;
        cut_to = width - kept / 2;
    }

    ARRAY(char) fitted = {0};
    bool marked = false;
    for (size_t column = 0; *text;) {
        struct glyph glyph = take_glyph(&text);
        if (column + glyph.width <= cut_from || column >= cut_to) {
            memcpy(ARRAY_EXTEND(&fitted, strlen(glyph.text)), glyph.text, strlen(glyph.text));
        } else if (!marked) {
            size_t dots = columns < ELLIPSIS_WIDTH ? columns : ELLIPSIS_WIDTH;
            memcpy(ARRAY_EXTEND(&fitted, dots), ELLIPSIS, dots);
            marked = true;
        }
        column += glyph.width;
    }
    ARRAY_PUSH(&fitted, '\0');
    return fitted.items;
}

char *text_fit_function(const char *name, size_t columns)
{
    char *shorter = allocated(strdup(name));
    while (text_width(shorter) > columns && shorten_name(shorter))
        ;
    char *fitted = text_fit(shorter, columns);
    free(shorter);
    return fitted;
}

size_t text_print(FILE *stream, const char *text, size_t columns)
{
    char *fitted = text_fit(text, columns);
    size_t width = text_width(fitted);
    fputs(fitted, stream);
    free(fitted);
    return width;
}

static bool showing_status;

void text_show_status(const char *text, size_t columns)
{
    fputs(ERASE_LINE, stderr);
    text_print(stderr, text, columns);
    showing_status = true;
}

void text_erase_status(void)
{
    if (showing_status)
        fputs(ERASE_LINE, stderr);
    showing_status = false;
}

void text_warn(const char *format, ...)
{
    char *message;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&message, format, arguments);
    va_end(arguments);
    char *harmless = text_fit(allocated(size < 0 ? NULL : message), TEXT_UNLIMITED);
    text_erase_status();
    warnx("%s", harmless);
    free(harmless);
    free(message);
}
