/* The path of a source file, from the pieces that debug information gives. */
#ifndef DECODER_SYMBOLS_SOURCE_PATH_H
#define DECODER_SYMBOLS_SOURCE_PATH_H

/* With no "." or ".." inside, so that a file has one spelling. `directory` may be NULL. free() it.
 */
char *source_path(const char *directory, const char *file);

#endif
