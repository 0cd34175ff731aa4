/* Valgrind's callgrind format, for KCachegrind and callgrind_annotate. */
#ifndef DECODER_EXPORT_CALLGRIND_H
#define DECODER_EXPORT_CALLGRIND_H

#include "decoder/model/profile.h"

#include <stdio.h>

void callgrind_write(FILE *stream, const struct profile *profile);

#endif
