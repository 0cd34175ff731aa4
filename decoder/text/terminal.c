#include "decoder/text/terminal.h"

#include "decoder/commands.h"
#include "decoder/text/text.h"

#include <err.h>
#include <langinfo.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define PARAGRAPH_COLUMNS_MAX 100

static enum {
    COLOR_UNDECIDED,
    COLOR_ON,
    COLOR_OFF
} color;

size_t terminal_columns(void)
{
    const char *stated = getenv("COLUMNS");
    long columns = stated ? strtol(stated, NULL, 10) : 0;
    struct winsize size;
    if (columns <= 0 && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
        columns = size.ws_col;
    return columns > 0 ? (size_t)columns : TEXT_UNLIMITED;
}

bool terminal_is_capable(int descriptor)
{
    const char *kind = getenv("TERM");
    return isatty(descriptor) && kind && *kind && strcmp(kind, "dumb") != 0;
}

bool terminal_has_unicode(void)
{
    return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

const char *terminal_style(enum style style)
{
    static const char *const escapes[] = {
        [STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",  [STYLE_DIM] = "\033[2m",
        [STYLE_HOT] = "\033[31m",  [STYLE_WARM] = "\033[33m", [STYLE_GOOD] = "\033[32m",
    };
    if (color == COLOR_UNDECIDED) {
        const char *refusal = getenv("NO_COLOR");
        color = terminal_is_capable(STDOUT_FILENO) && !(refusal && *refusal) ? COLOR_ON : COLOR_OFF;
    }
    return color == COLOR_ON ? escapes[style] : "";
}

void terminal_choose_color(const char *when)
{
    if (!strcasecmp(when, "always"))
        color = COLOR_ON;
    else if (!strcasecmp(when, "never"))
        color = COLOR_OFF;
    else if (!strcasecmp(when, "auto"))
        color = COLOR_UNDECIDED;
    else
        errx(EXIT_USAGE, "--color takes auto, always or never, not '%s'", when);
}

void terminal_paragraph(const char *prefix, const char *text)
{
    size_t columns = terminal_columns();
    if (columns != TEXT_UNLIMITED && columns > PARAGRAPH_COLUMNS_MAX)
        columns = PARAGRAPH_COLUMNS_MAX;
    size_t indent = text_print(stdout, prefix, TEXT_UNLIMITED);
    size_t column = indent;
    char *words = text_fit(text, TEXT_UNLIMITED);
    for (char *rest = words, *word; (word = strsep(&rest, " "));) {
        size_t width = text_width(word);
        if (column > indent && column + 1 + width > columns) {
            printf("\n%*s", (int)indent, "");
            column = indent;
        }
        printf("%s%s", column > indent ? " " : "", word);
        column += (column > indent) + width;
    }
    putchar('\n');
    free(words);
}
