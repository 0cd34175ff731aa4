/* Opens a path that came from a profile or a binary, and so may name anything. */
#ifndef DECODER_SYMBOLS_REGULAR_FILE_H
#define DECODER_SYMBOLS_REGULAR_FILE_H

/*
 * Opens a regular file that is not empty, and nothing else: a FIFO would block, and opening a
 * device can have effects. On failure it gives -1, with errno ENOEXEC for the wrong kind of file.
 */
int open_regular_file(const char *path);

#endif
