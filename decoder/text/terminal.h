/* What standard output can show: its width and its colours. */
#ifndef DECODER_TEXT_TERMINAL_H
#define DECODER_TEXT_TERMINAL_H

#include <stdbool.h>
#include <stddef.h>

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_HOT,
    STYLE_WARM,
    STYLE_GOOD,
};

/* $COLUMNS, or else the terminal's width, or else TEXT_UNLIMITED: a pipe gets whole names. */
size_t terminal_columns(void);

/* Whether it is a terminal that understands escapes. */
bool terminal_is_capable(int descriptor);

bool terminal_has_unicode(void);

/* The escape that starts a style. It is "" unless this is a terminal and NO_COLOR is unset. */
const char *terminal_style(enum style style);

/* Takes the value of --color: auto, always or never. Another ends the program with status 2. */
void terminal_choose_color(const char *when);

/* Prints untrusted text as a paragraph that is wrapped to the terminal, after a hanging prefix. */
void terminal_paragraph(const char *prefix, const char *text);

#endif
