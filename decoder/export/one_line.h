/* Names for the text formats, which have no way to escape a character. */
#ifndef DECODER_EXPORT_ONE_LINE_H
#define DECODER_EXPORT_ONE_LINE_H

/* A copy with ? for each control character, line ends included. `text` is UTF-8. free() it. */
char *one_line(const char *text);

#endif
