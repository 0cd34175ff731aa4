/* Shows untrusted text on a terminal: harmless, and fitted by the columns that it takes. */
#ifndef DECODER_TEXT_TEXT_H
#define DECODER_TEXT_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define TEXT_UNLIMITED SIZE_MAX

/*
 * A copy in which control, bidirectional and invisible characters and invalid bytes are escapes
 * such as \x1b and \u202e. If that is wider than `columns`, "..." replaces its middle. free() it.
 */
char *text_fit(const char *text, size_t columns);

/* The same for a function's name, which first loses parameters, template arguments and scopes. */
char *text_fit_function(const char *name, size_t columns);

/* The columns that text_fit(text, TEXT_UNLIMITED) takes. */
size_t text_width(const char *text);

/* Writes text_fit(text, columns), and returns the columns that it took. */
size_t text_print(FILE *stream, const char *text, size_t columns);

/* Shows a line on standard error, which must be a terminal, in place of the last such line. */
void text_show_status(const char *text, size_t columns);

void text_erase_status(void);

/* Like warnx, for a message that holds untrusted text. It erases the status line first. */
__attribute__((format(printf, 1, 2), nonnull(1))) void text_warn(const char *format, ...);

#endif
