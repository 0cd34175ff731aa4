/* One line on standard error that says what long work is doing. Only a terminal gets it. */
#ifndef DECODER_TEXT_PROGRESS_H
#define DECODER_TEXT_PROGRESS_H

/* Cheap enough to call often. Nothing shows until the work has lasted half a second. */
__attribute__((format(printf, 1, 2), nonnull(1))) void progress_show(const char *format, ...);

/* Text for the end of every such line from now on. It is not copied. */
void progress_set_hint(const char *text);

void progress_clear(void);

/* For a command that draws on the terminal itself, or runs for ever. */
void progress_disable(void);

#endif
