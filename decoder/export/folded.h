/* Folded stacks, the text that flame graph tools read: "main;parse;read 1500". */
#ifndef DECODER_EXPORT_FOLDED_H
#define DECODER_EXPORT_FOLDED_H

#include "decoder/model/profile.h"

#include <stdio.h>

/* One line for each distinct stack of names, in order of name, with its microseconds or bytes. */
void folded_write(FILE *stream, const struct profile *profile);

#endif
