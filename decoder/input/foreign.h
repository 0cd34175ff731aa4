/* Says what an input that holds no block seems to be. */
#ifndef DECODER_INPUT_FOREIGN_H
#define DECODER_INPUT_FOREIGN_H

#include "format/cursor.h"

/* `start` is its first few bytes. The result follows the input's name: "is empty". */
const char *foreign_describe(struct bytes start);

#endif
