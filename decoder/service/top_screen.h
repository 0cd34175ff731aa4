/* The terminal while prof top has it: all use of ncurses. */
#ifndef DECODER_SERVICE_TOP_SCREEN_H
#define DECODER_SERVICE_TOP_SCREEN_H

#include "decoder/text/table.h"

#define SCREEN_NO_KEY (-1)

/* False if the terminal is of an unknown kind. Until it is closed, messages are held back. */
bool screen_open(void);
void screen_close(void);

/* Starts a new picture at the top. */
void screen_begin(void);

/* A line of untrusted text, cut to the width. */
void screen_line(enum style style, const char *text);

/* How many more lines fit above the footer. */
size_t screen_lines_left(void);

void screen_table(struct table *table);

/* Shows the picture, with these keys on the last line. */
void screen_end(const char *footer);

/* The last line that was written to standard error since the previous call, or "". */
const char *screen_take_message(void);

/* Waits for a key, a change of size, or the end of the time. At the end of input it gives 'q'. */
int screen_wait(int milliseconds);

#endif
